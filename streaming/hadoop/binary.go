package hadoop

import (
	"cmp"
	"context"
	"debug/buildinfo"
	"debug/elf"
	"debug/gosym"
	"debug/macho"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

func (s *submission) packBinary(ctx context.Context) (err error) {
	path := cmp.Or(s.engine.Binary, s.settings[binarySetting])
	if path == "" {
		path, err = os.Executable()
	} else {
		path, err = filepath.Abs(path)
	}
	if err != nil {
		return err
	}
	b, err := inspect(path)
	if err != nil {
		return fmt.Errorf("the binary to ship: %w", err)
	}
	// A Linux client is taken to be like its cluster.
	system, arch := "linux", "amd64"
	if s.hadoop.local || runtime.GOOS == "linux" {
		system, arch = runtime.GOOS, runtime.GOARCH
	}
	arch = cmp.Or(s.hadoop.conf[archSetting], arch)
	why := b.misfit(system, arch, s.hadoop.local)
	if why == "" {
		return s.ship.link(ctx, binaryName, path)
	}
	env := []string{"CGO_ENABLED=0", "GOOS=" + system, "GOARCH=" + arch}
	if err := b.rebuild(ctx, env, filepath.Join(s.ship.dir, binaryName)); err != nil {
		return fmt.Errorf("%s cannot run on the nodes, because %s, and cannot be built again here: %w\n"+
			"build it like this, then run that, or ship it with -D %s=FILE:\n  %s",
			path, why, err, binarySetting, shellWords(slices.Concat(env, []string{"go", "build"}, b.flags(), []string{b.target()})))
	}
	s.Options.Logger.Info("built a static binary for the nodes", "because", why, "for", system+"/"+arch)
	s.ship.names = append(s.ship.names, binaryName)
	return nil
}

// binary is a Go program.
type binary struct {
	path    string
	info    *buildinfo.BuildInfo
	dynamic bool
}

func inspect(path string) (b binary, err error) {
	b.path = path
	if b.info, err = buildinfo.ReadFile(path); err != nil {
		return b, err
	}
	if f, err := elf.Open(path); err == nil {
		b.dynamic = slices.ContainsFunc(f.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP })
		return b, f.Close()
	}
	return b, nil
}

func (b binary) setting(key string) string {
	for _, s := range b.info.Settings {
		if s.Key == key {
			return s.Value
		}
	}
	return ""
}

// misfit says why the binary cannot run on such a node, if it cannot.
func (b binary) misfit(system, arch string, here bool) string {
	if built := b.setting("GOOS") + "/" + b.setting("GOARCH"); built != system+"/"+arch {
		return "it is built for " + built
	}
	if b.dynamic && !here {
		return "it is linked to this machine's C library"
	}
	return ""
}

// flags are those of the build that may change what the program does.
func (b binary) flags() (flags []string) {
	for _, key := range []string{"-tags", "-ldflags"} {
		if value := b.setting(key); value != "" {
			flags = append(flags, key+"="+value)
		}
	}
	return flags
}

func (b binary) target() string {
	if b.info.Path == "command-line-arguments" {
		return "."
	}
	return b.info.Path
}

// sourceDir is the folder of func main if that is on this machine, and else the
// current one, which may be in the program's module.
func (b binary) sourceDir() string {
	var table []byte
	if f, err := elf.Open(b.path); err == nil {
		if section := f.Section(".gopclntab"); section != nil {
			table, _ = section.Data()
		}
		_ = f.Close()
	} else if f, err := macho.Open(b.path); err == nil {
		if section := f.Section("__gopclntab"); section != nil {
			table, _ = section.Data()
		}
		_ = f.Close()
	}
	symbols, err := gosym.NewTable(nil, gosym.NewLineTable(table, 0))
	if err != nil || symbols.LookupFunc("main.main") == nil {
		return ""
	}
	file, _, _ := symbols.PCToLine(symbols.LookupFunc("main.main").Entry)
	if _, err := os.Stat(file); err != nil || !filepath.IsAbs(file) {
		return ""
	}
	return filepath.Dir(file)
}

func (b binary) rebuild(ctx context.Context, env []string, to string) error {
	dir := b.sourceDir()
	if dir == "" && b.target() == "." {
		return errors.New("its source is not at hand")
	}
	goTool := func(verb string, args ...string) (string, error) {
		cmd := exec.CommandContext(ctx, "go", slices.Concat([]string{verb}, b.flags(), args, []string{b.target()})...)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
		return capture(cmd)
	}
	sources, err := goTool("list", "-deps", "-f", `{{if not .Standard}}{{range .GoFiles}}{{$.Dir}}/{{.}}{{"\n"}}{{end}}{{range .EmbedFiles}}{{$.Dir}}/{{.}}{{"\n"}}{{end}}{{end}}`)
	if err != nil {
		return err
	}
	if err := b.checkCurrent(sources); err != nil {
		return err
	}
	_, err = goTool("build", "-buildvcs=false", "-o", to)
	return err
}

// checkCurrent keeps the nodes from running other code than the user ran.
func (b binary) checkCurrent(sources string) error {
	built, err := os.Stat(b.path)
	// go run has just found its binary to be current, however old it is.
	if err != nil || strings.Contains(filepath.ToSlash(b.path), "/go-build") {
		return err
	}
	for line := range strings.Lines(sources) {
		file := strings.TrimSpace(line)
		if info, err := os.Stat(file); err == nil && info.ModTime().After(built.ModTime()) {
			return fmt.Errorf("%s has changed since it was built", file)
		}
	}
	return nil
}
