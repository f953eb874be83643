package commit

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"net/url"
	"os"
	"os/user"
	"strconv"
	"strings"
	"sync"
	"time"
)

// holder is who has a lock.
type holder struct {
	id         string // of this one claim
	user, host string
	pids       string // tells apart the machines and containers, which may share a host name
	pid        int
	since      time.Time
	beat       time.Time // when it last showed that it lives
}

var thisProcess = sync.OnceValue(func() holder {
	h := holder{user: strconv.Itoa(os.Getuid()), pid: os.Getpid()}
	if u, err := user.Current(); err == nil {
		h.user = cmp.Or(u.Username, h.user)
	}
	// What the system does not have stays empty.
	h.host, _ = os.Hostname()
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	namespace, _ := os.Readlink("/proc/self/ns/pid")
	sum := fnv.New64a()
	_, _ = fmt.Fprint(sum, h.host, string(boot), namespace)
	h.pids = strconv.FormatUint(sum.Sum64(), 16)
	return h
})

func newHolder() holder {
	h := thisProcess()
	h.id, h.since, h.beat = newID(), time.Now(), time.Now()
	return h
}

// encode gives a text that can be a file's name.
func (h holder) encode() string {
	short := func(s string) string {
		for len(url.QueryEscape(s)) > 64 {
			s = s[:len(s)-1]
		}
		return url.QueryEscape(s)
	}
	return fmt.Sprintf("%s,%s,%s,%s,%d,%d,%d", h.id, short(h.user), short(h.host), h.pids, h.pid, h.since.Unix(), h.beat.UnixMilli())
}

func decodeHolder(text string) (h holder, ok bool) {
	f := strings.Split(text, ",")
	if len(f) != 7 {
		return h, false
	}
	name, err1 := url.QueryUnescape(f[1])
	host, err2 := url.QueryUnescape(f[2])
	pid, err3 := strconv.Atoi(f[4])
	since, err4 := strconv.ParseInt(f[5], 10, 64)
	beat, err5 := strconv.ParseInt(f[6], 10, 64)
	h = holder{f[0], name, host, f[3], pid, time.Unix(since, 0), time.UnixMilli(beat)}
	return h, cmp.Or(err1, err2, err3, err4, err5) == nil
}

// died reports whether the holder is known to be dead, which it can be only here.
func (h holder) died() bool { return h.pids == thisProcess().pids && !alive(h.pid) }

// refusal is the error for the run that comes second.
func (h holder) refusal() error {
	return fmt.Errorf("%w: user %s on host %s, pid %d, since %s", ErrLocked, h.user, h.host, h.pid, h.since.Format(time.RFC3339))
}

// checkExpired refuses to take over a lease whose holder may live.
func (h holder) checkExpired() error {
	if end := h.beat.Add(expiry); !h.died() && time.Now().Before(end) {
		return fmt.Errorf("%w; if that run is dead, its lease ends at %s", h.refusal(), end.Format(time.RFC3339))
	}
	return nil
}
