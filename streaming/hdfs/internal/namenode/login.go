package namenode

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	gohdfs "github.com/colinmarc/hdfs/v2"
	krb "github.com/jcmturner/gokrb5/v8/client"
)

// Login says who the client is: the owner of Token, else of a Kerberos ticket, else User.
type Login struct {
	Token *gohdfs.Token
	// Kerberos is called for each connection, so that a renewed ticket is used.
	Kerberos func() (*krb.Client, error)
	// Principal is the NameNodes', in which _HOST stands for the host's name.
	Principal string
	// Protection is hadoop.rpc.protection. A NameNode that offers less is refused.
	Protection string

	User string
	// Proxy is the user on whose behalf User, or the ticket's owner, acts.
	Proxy string
}

// The fields and states of RpcSaslProto, and the fields of its SaslAuth.
const (
	saslState = 2
	saslToken = 3
	saslAuths = 4

	saslSuccess   = 0
	saslNegotiate = 1
	saslInitiate  = 2
	saslChallenge = 3
	saslResponse  = 4
	saslWrap      = 5

	authMethod    = 1
	authMechanism = 2
	authProtocol  = 3
	authServer    = 4
	authChallenge = 5
)

// protection is what becomes of calls after the login.
type protection int

const (
	authentication protection = iota
	integrity
	privacy
)

var protections = []string{"authentication", "integrity", "privacy"}

var errForged = errors.New("a message from the NameNode fails its check")

// choose picks the first configured protection that is on offer, or else a stronger one.
func (l Login) choose(offered func(protection) bool) (protection, error) {
	least := privacy
	for name := range strings.SplitSeq(strings.ToLower(l.Protection), ",") {
		p := protection(max(slices.Index(protections, strings.TrimSpace(name)), 0))
		if least = min(least, p); offered(p) {
			return p, nil
		}
	}
	for p := privacy; p >= least; p-- {
		if offered(p) {
			return p, nil
		}
	}
	return 0, loginError{fmt.Errorf("hadoop.rpc.protection asks for %s, which the NameNode does not offer", protections[least])}
}

// logIn opens the conversation. It returns a UserInformationProto, if there is more to say of the user.
func (s *session) logIn(l Login, address string) (user message, err error) {
	const greeting, version, noSASL, withSASL = "hrpc", 9, 0, 0xdf
	if l.Token == nil && l.Kerberos == nil {
		if user = user.withText(1, l.User); l.Proxy != "" {
			user = message{}.withText(1, l.Proxy).withText(2, l.User)
		}
		return user, s.send(append([]byte(greeting), version, 0, noSASL))
	}
	if err := s.send(append([]byte(greeting), version, 0, withSASL)); err != nil {
		return nil, err
	}
	offer, err := s.exchange(sasl(saslNegotiate), saslNegotiate)
	if err != nil {
		return nil, err
	}
	method := "KERBEROS"
	if l.Token != nil {
		method = "TOKEN"
	}
	auths := offer.all(saslAuths)
	i := slices.IndexFunc(auths, func(auth message) bool { return auth.text(authMethod) == method })
	switch {
	case i < 0:
		return nil, loginError{fmt.Errorf("the NameNode at %s takes no login by %s: check hadoop.security.authentication", address, strings.ToLower(method))}
	case l.Token != nil:
		return nil, s.logInByToken(l, auths[i])
	case l.Proxy != "":
		user = user.withText(1, l.Proxy)
	}
	return user, s.logInByKerberos(l, auths[i], address)
}

func sasl(state uint64) message { return message{}.withNumber(saslState, state) }

// initiate starts a login by one of the methods on offer.
func initiate(auth message, token []byte) message {
	chosen := message{}.withText(authMethod, auth.text(authMethod)).withText(authMechanism, auth.text(authMechanism)).
		withText(authProtocol, auth.text(authProtocol)).withText(authServer, auth.text(authServer))
	return sasl(saslInitiate).withBytes(saslToken, token).withBytes(saslAuths, chosen)
}

func (s *session) exchange(m message, want uint64) (message, error) {
	if err := s.sendSASL(m); err != nil {
		return nil, err
	}
	return s.receiveSASL(want)
}

func (s *session) sendSASL(m message) error {
	_, err := s.conn.Write(frame(s.header(saslCall, -1), m))
	return err
}

func (s *session) receiveSASL(want uint64) (message, error) {
	a, err := readAnswer(s.conn, saslCall)
	switch state := a.body.number(saslState); {
	case err != nil:
		return nil, err
	case a.refusal != nil:
		return nil, a.refusal
	case want == saslNegotiate && state == saslSuccess:
		return nil, loginError{errors.New("hadoop.security.authentication asks for Kerberos, which the NameNode does not use")}
	case state != want:
		return nil, errGarbled
	}
	return a.body, nil
}
