package task

import (
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"
)

// prototype is the mapper or reducer that a job was given. Each task works on a
// copy of it.
type prototype struct{ value any }

// importPath finds the folders of a package, which the names of generic types spell out.
var importPath = regexp.MustCompile(`[\w.~-]+/`)

// TypeName names the worker in messages: a function by its own name, not by that of its adapter.
func (p prototype) TypeName() string {
	return importPath.ReplaceAllString(p.fullName(), "")
}

func (p prototype) fullName() string {
	if v := reflect.ValueOf(p.value); v.Kind() == reflect.Func && !v.IsNil() {
		return runtime.FuncForPC(v.Pointer()).Name()
	}
	t := reflect.TypeOf(p.value)
	if t != nil && t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return fmt.Sprint(t)
}

// clone returns a pointer to a shallow copy.
func (p prototype) clone() any {
	v := reflect.Indirect(reflect.ValueOf(p.value))
	c := reflect.New(v.Type())
	c.Elem().Set(v)
	return c.Interface()
}

// targets gives what there is to inject into: nothing, unless it is a struct.
func targets(worker any) []any {
	if reflect.TypeOf(worker).Elem().Kind() != reflect.Struct {
		return nil
	}
	return []any{worker}
}

func (p prototype) isNil() bool {
	return p.value == nil || !reflect.Indirect(reflect.ValueOf(p.value)).IsValid()
}

// declaredFunc matches the name of a function that is neither a closure nor a method.
var declaredFunc = regexp.MustCompile(`^[^.]+\.\w+$`)

// holdsNothing reports whether the worker has no field, and captures no variable.
func (p prototype) holdsNothing() bool {
	v := reflect.ValueOf(p.value)
	if v.Kind() == reflect.Func { // not a pointer to one, which has only its type's name
		return declaredFunc.MatchString(p.TypeName()) && !strings.HasPrefix(p.TypeName(), "reflect.")
	}
	return reflect.Indirect(v).Type().Size() == 0
}

// Targets gives copies to check the wiring on.
func (p prototype) Targets() []any {
	if p.isNil() {
		return nil
	}
	return targets(p.clone())
}

type (
	setupper          interface{ Setup() error }
	flusher[K, V any] interface{ Flush(func(K, V)) error }
)

// checkWorker finds what would go wrong with a worker that emits K and V.
func checkWorker[K, V any](role string, p prototype) error {
	if p.isNil() {
		return fmt.Errorf("the %s is nil: give a value, such as &MyWorker{}", role)
	}
	worker := p.clone()
	t := reflect.TypeOf(worker)
	faults := sharedFields(p.TypeName(), reflect.ValueOf(worker).Elem())
	if _, ok := worker.(setupper); !ok {
		faults = append(faults, misfit(p.TypeName(), t, "Setup() error", func(t reflect.Type) bool {
			_, has := t.MethodByName("Setup")
			return has
		}))
	}
	if _, ok := worker.(flusher[K, V]); !ok {
		want := fmt.Sprintf("Flush(mapreduce.Emit[%s, %s]) error", reflect.TypeFor[K](), reflect.TypeFor[V]())
		faults = append(faults, misfit(p.TypeName(), t, want, func(t reflect.Type) bool {
			_, has := t.MethodByName("Flush")
			return has
		}), uncalled(p.TypeName(), t, want))
	}
	return errors.Join(faults...)
}

// uncalled reports a method that other frameworks call at the end of a task, in a
// worker that has no Flush to call it from. What it was to write would be lost.
func uncalled(name string, pointer reflect.Type, flush string) error {
	endings := endingsOf(pointer)
	if pointer.Elem().Kind() == reflect.Struct {
		for f := range pointer.Elem().Fields() {
			if f.Anonymous { // such as an injected service, which its container closes
				inherited := slices.Concat(endingsOf(f.Type), endingsOf(reflect.PointerTo(f.Type)))
				endings = slices.DeleteFunc(endings, func(m string) bool { return slices.Contains(inherited, m) })
			}
		}
	}
	if len(endings) == 0 {
		return nil
	}
	return fmt.Errorf("%s has a method %s, which no task calls: do that work in %s, or inject what must be closed from a constructor", name, endings[0], flush)
}

// endingsOf names each method with a constant, so that the linker can still drop unused ones.
func endingsOf(t reflect.Type) (names []string) {
	add := func(m reflect.Method, has bool) {
		if has {
			names = append(names, m.Name)
		}
	}
	add(t.MethodByName("Close"))
	add(t.MethodByName("Cleanup"))
	add(t.MethodByName("CleanUp"))
	add(t.MethodByName("Teardown"))
	add(t.MethodByName("TearDown"))
	return names
}

// misfit reports an optional method that is there but would not be called.
func misfit(name string, pointer reflect.Type, want string, has func(reflect.Type) bool) error {
	if has(pointer) {
		return fmt.Errorf("%s has a method with the wrong signature: it must be %s", name, want)
	}
	if pointer.Elem().Kind() != reflect.Struct {
		return nil
	}
	for f := range pointer.Elem().Fields() {
		if f.Anonymous && (has(f.Type) || has(reflect.PointerTo(f.Type))) {
			return fmt.Errorf("%s embeds several types with the same optional method, so none would be called: give it its own %s", name, want)
		}
	}
	return nil
}

// sharedFields reports what every copy of v would share.
func sharedFields(path string, v reflect.Value) (faults []error) {
	switch v.Kind() {
	case reflect.Map, reflect.Slice, reflect.Pointer, reflect.Chan, reflect.UnsafePointer:
		if !v.IsNil() {
			return []error{fmt.Errorf("%s holds a %s that every task would share: make it in Setup, or inject it", path, v.Type())}
		}
	case reflect.Interface:
		return sharedFields(path, v.Elem())
	case reflect.Array:
		for i := 0; i < v.Len() && len(faults) == 0; i++ {
			faults = sharedFields(path, v.Index(i))
		}
	case reflect.Struct:
		if v.Type() == reflect.TypeFor[time.Time]() {
			return nil // its zone is never written to
		}
		for f, value := range v.Fields() {
			if _, tagged := f.Tag.Lookup("inject"); !tagged {
				faults = append(faults, sharedFields(path+"."+f.Name, value)...)
			}
		}
	default:
	}
	return faults
}
