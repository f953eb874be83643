// Package helper has no workers, so its mistakes show only where workers reach them.
package helper

import (
	"os"
	"sync"
	"time"
)

var Region = os.Getenv("REGION")

func Age(t time.Time) time.Duration { return today().Sub(t) }

func today() time.Time { return time.Now() }

func Excused() string {
	return os.Getenv("HOME") //sluicevet:ignore every node sets it
}

func Parallel(items []string, f func(string)) {
	var wg sync.WaitGroup
	for _, item := range items {
		wg.Go(func() { f(item) })
	}
	wg.Wait()
}

func Serial(items []string, f func(string)) {
	for _, item := range items {
		f(item)
	}
}
