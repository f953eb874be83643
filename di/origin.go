package di

import (
	"path"
	"reflect"
	"runtime"
	"strconv"
	"strings"
	"sync"
)

// A site is where a binding call was made: the address that it returns to, and
// the next one up, in case the first is in a wrapper that the compiler made.
type site struct{ caller, outer uintptr }

var (
	origins    sync.Map // from a site to its file:line
	ownPackage = reflect.TypeFor[site]().PkgPath() + "."
)

// String returns the site's file:line, which is too slow to work out while binding.
func (s site) String() string {
	origin, ok := origins.Load(s)
	if !ok {
		frames := runtime.CallersFrames([]uintptr{s.caller, s.outer})
		frame, more := frames.Next()
		for more && strings.HasPrefix(frame.Function, ownPackage) {
			frame, more = frames.Next()
		}
		origin = path.Base(frame.File) + ":" + strconv.Itoa(frame.Line)
		origins.Store(s, origin)
	}
	return origin.(string)
}
