package namenode

import (
	"io/fs"
	"strings"
)

// Exception is a Java exception, with its message but not its stack.
type Exception struct{ Class, Message string }

// NewException shortens a class's name, and a message with a stack.
func NewException(class, message string) *Exception {
	message, _, _ = strings.Cut(message, "\n")
	return &Exception{Class: class[strings.LastIndex(class, ".")+1:], Message: message}
}

func (e *Exception) Error() string { return e.Message + " (" + e.Class + ")" }

func (e *Exception) Unwrap() error {
	switch e.Class {
	case "FileNotFoundException":
		return fs.ErrNotExist
	case "FileAlreadyExistsException":
		return fs.ErrExist
	case "AccessControlException":
		return fs.ErrPermission
	case "InvalidPathException":
		return fs.ErrInvalid
	}
	return nil
}

// standby reports whether the call is for another NameNode.
func (e *Exception) standby() bool {
	return e.Class == "StandbyException" || e.Class == "ObserverRetryOnActiveException"
}

// passing reports whether the same NameNode may take the call later.
func (e *Exception) passing() bool {
	return e.Class == "RetriableException" || e.Class == "SafeModeException" || e.Class == "NotReplicatedYetException"
}

// Outage says that no NameNode of a service would take a call in time.
type Outage struct {
	addresses []string
	cause     error
}

func (e *Outage) Error() string {
	return "cannot use the NameNode at " + strings.Join(e.addresses, " or ") + ": " + e.cause.Error()
}

func (e *Outage) Unwrap() error { return e.cause }

// loginError is a failure to log in that trying again would not mend. It does not
// unwrap: a missing ticket cache must not pass for a missing HDFS file.
type loginError struct{ error }
