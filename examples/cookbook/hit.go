package main

import (
	"errors"
	"regexp"
	"time"
)

// Hit is one request in a web server's log.
type Hit struct {
	Host   string
	Time   time.Time
	Page   string
	Status string
}

var commonLog = regexp.MustCompile(`^(\S+) \S+ \S+ \[([^]]+)\] "\S+ (\S+)[^"]*" (\d{3}) `)

// ParseHit reads a line in the Common Log Format.
func ParseHit(line string) (Hit, error) {
	m := commonLog.FindStringSubmatch(line)
	if m == nil {
		return Hit{}, errors.New("not in the Common Log Format")
	}
	when, err := time.Parse("02/Jan/2006:15:04:05 -0700", m[2])
	return Hit{Host: m[1], Time: when.UTC(), Page: m[3], Status: m[4]}, err
}
