package main

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"strings"
	"time"

	"github.com/sluice/sluice/di"
	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/streaming/hdfs"
)

// Obey does what each line says, and emits what came of it.
type Obey struct {
	Task     mapreduce.Task      `inject:""`
	Logger   *slog.Logger        `inject:""`
	Counters *mapreduce.Counters `inject:""`
	Text     string              `inject:""`
	APIKey   string              `inject:",optional"`
	Side     mapreduce.File      `inject:",optional"`
}

func (o *Obey) Map(line string, emit mapreduce.Emit[string, mapreduce.None]) error {
	result := line
	switch verb, argument, _ := strings.Cut(line, " "); verb {
	case "file":
		result = o.Task.File
	case "path":
		result = o.Task.Path
	case "wait":
		wait(argument)
	case "text":
		result = fmt.Sprintf("=%q", o.Text) // a string that only looks quoted would be quoted again
	case "secret":
		o.Logger.Info("calling", "key", o.APIKey)
		result = fmt.Sprintf("%x", sha256.Sum256([]byte(o.APIKey)))
	case "leak":
		return errors.New("refused the key " + o.APIKey)
	case "side":
		file, err := o.Side.Open()
		if err != nil {
			return err
		}
		text, err := io.ReadAll(file)
		if err := errors.Join(err, file.Close()); err != nil {
			return err
		}
		result = string(text)
	case "count":
		o.Counters.Get(argument).Add(1)
	case "env":
		result = os.Getenv(argument)
	case "print":
		fmt.Println(argument)
	case "panic":
		panic("told to")
	case "crash":
		go panic("told to, in a goroutine")
		time.Sleep(time.Hour)
	case "sleep":
		d, _ := time.ParseDuration(argument)
		time.Sleep(d)
	case "hold":
		hold(argument)
	}
	emit(result, mapreduce.None{})
	return nil
}

// hold says in a file which attempt and process this is, and waits to be killed.
func hold(file string) {
	announce(file)
	time.Sleep(time.Hour)
}

// wait says in a file that the task runs, and goes on once that is removed.
func wait(file string) {
	announce(file)
	for _, err := os.Stat(file); err == nil; _, err = os.Stat(file) {
		time.Sleep(20 * time.Millisecond)
	}
}

func announce(file string) {
	text := fmt.Sprintln(os.Getenv("mapreduce_task_attempt_id"), os.Getpid())
	if err := errors.Join(os.WriteFile(file+".new", []byte(text), 0o644), os.Rename(file+".new", file)); err != nil {
		panic(err)
	}
}

var obey = mapreduce.MapOnly("obey", &Obey{}).
	Param("text", "", "what the line `text` gives").
	Secret("apiKey", "what the line `secret` hashes").
	File("side", "what the line `side` gives").
	Setting("mapreduce.map.speculative", "false").
	Setting("mapreduce.map.maxattempts", "1")

// Peek emits the file of HDFS that each line names.
type Peek struct {
	FS fs.FS `inject:""`
}

func (p *Peek) Map(line string, emit mapreduce.Emit[string, string]) error {
	text, err := fs.ReadFile(p.FS, line)
	emit(line, string(text))
	return err
}

var peek = mapreduce.MapOnly("peek", &Peek{}).Share(func(c *di.Container) { di.Provide(c, hdfs.Root) })
