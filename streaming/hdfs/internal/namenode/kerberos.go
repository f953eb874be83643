package namenode

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/jcmturner/gokrb5/v8/crypto"
	"github.com/jcmturner/gokrb5/v8/crypto/etype"
	"github.com/jcmturner/gokrb5/v8/gssapi"
	"github.com/jcmturner/gokrb5/v8/iana/keyusage"
	"github.com/jcmturner/gokrb5/v8/spnego"
	"github.com/jcmturner/gokrb5/v8/types"
)

// logInByKerberos follows RFC 4752: the ticket, then the choice of protection.
func (s *session) logInByKerberos(l Login, auth message, address string) error {
	ticket, g, err := l.ticket(address)
	if err != nil {
		return loginError{fmt.Errorf("the cluster needs a Kerberos ticket (run kinit): %w", err)}
	}
	challenge, err := s.exchange(initiate(auth, ticket), saslChallenge)
	if err != nil {
		return err
	}
	offer, err := g.open(challenge.get(saslToken))
	if err != nil || len(offer) != 4 {
		return loginError{errors.New("the NameNode did not prove that it is " + l.Principal)}
	}
	level, err := l.choose(func(p protection) bool { return offer[0]&(1<<p) != 0 })
	if err != nil {
		return err
	}
	choice, err := g.seal(append([]byte{1 << level}, offer[1:]...)) // the rest is the size of a buffer
	if err == nil {
		_, err = s.exchange(sasl(saslResponse).withBytes(saslToken, choice), saslSuccess)
	}
	if g.encrypt = level == privacy; level > authentication {
		s.sealer = g
	}
	return err
}

// ticket gives the token that opens a login, and what seals the messages after it.
func (l Login) ticket(address string) ([]byte, *gssSealer, error) {
	client, err := l.Kerberos()
	if err != nil {
		return nil, nil, err
	}
	principal, _, _ := strings.Cut(l.Principal, "@")
	if service, ok := strings.CutSuffix(principal, "/_HOST"); ok {
		principal = service + "/" + hostName(address)
	}
	ticket, key, err := client.GetServiceTicket(principal)
	if err != nil {
		return nil, nil, fmt.Errorf("asking for one for %s: %w", principal, err)
	}
	cipher, err := crypto.GetEtype(key.KeyType)
	if err != nil {
		return nil, nil, err
	}
	token, err := spnego.NewNegTokenInitKRB5(client, ticket, key)
	return token.MechTokenBytes, &gssSealer{key: key, cipher: cipher}, err
}

// hostName gives the host of an address, by name if it has one that leads back to it.
func hostName(address string) string {
	host, _, _ := net.SplitHostPort(address)
	if net.ParseIP(host) == nil {
		return host
	}
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	names, _ := net.DefaultResolver.LookupAddr(ctx, host)
	for _, name := range names {
		name = strings.ToLower(strings.TrimSuffix(name, "."))
		if ips, _ := net.DefaultResolver.LookupHost(ctx, name); slices.Contains(ips, host) {
			return name
		}
	}
	return host
}

// gssSealer makes and reads the wrap tokens of RFC 4121.
type gssSealer struct {
	key     types.EncryptionKey
	cipher  etype.EType
	encrypt bool
	count   uint64
}

const wrapHeaderSize, wrapSealed = 16, 2

func (g *gssSealer) seal(plain []byte) ([]byte, error) {
	number := g.count
	if g.count++; !g.encrypt {
		token := gssapi.WrapToken{EC: uint16(g.cipher.GetHMACBitLength() / 8), SndSeqNum: number, Payload: plain}
		if err := token.SetCheckSum(g.key, keyusage.GSSAPI_INITIATOR_SEAL); err != nil {
			return nil, err
		}
		return token.Marshal()
	}
	header := binary.BigEndian.AppendUint64([]byte{5, 4, wrapSealed, 0xff, 0, 0, 0, 0}, number)
	_, sealed, err := g.cipher.EncryptMessage(g.key.KeyValue, slices.Concat(plain, header), keyusage.GSSAPI_INITIATOR_SEAL)
	return append(header, sealed...), err
}

func (g *gssSealer) open(sealed []byte) ([]byte, error) {
	if len(sealed) < wrapHeaderSize+g.cipher.GetHMACBitLength()/8 {
		return nil, errForged
	}
	// The sender may have rotated all that follows the header.
	header, body := slices.Clone(sealed[:wrapHeaderSize]), sealed[wrapHeaderSize:]
	turn := int(binary.BigEndian.Uint16(header[6:])) % len(body)
	body, header[6], header[7] = slices.Concat(body[turn:], body[:turn]), 0, 0
	if !g.encrypt {
		var token gssapi.WrapToken
		if token.Unmarshal(slices.Concat(header, body), true) != nil {
			return nil, errForged
		}
		if ok, _ := token.Verify(g.key, keyusage.GSSAPI_ACCEPTOR_SEAL); !ok {
			return nil, errForged
		}
		return token.Payload, nil
	}
	if len(body) < g.cipher.GetConfounderByteSize()+wrapHeaderSize+g.cipher.GetHMACBitLength()/8 {
		return nil, errForged
	}
	plain, err := g.cipher.DecryptMessage(g.key.KeyValue, body, keyusage.GSSAPI_ACCEPTOR_SEAL)
	size := len(plain) - int(binary.BigEndian.Uint16(header[4:])) - wrapHeaderSize // less the filler
	if err != nil || size < 0 || !bytes.HasSuffix(plain, header) {
		return nil, errForged
	}
	return plain[:size], nil
}
