package namenode

import (
	"crypto/hmac"
	"crypto/md5"
	"crypto/rand"
	"crypto/rc4"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// A delegation token logs in by DIGEST-MD5 (RFC 2831), the one way that Hadoop has.

var (
	qualities = []string{"auth", "auth-int", "auth-conf"} // by protection
	directive = regexp.MustCompile(`([\w-]+)=(?:"([^"]*)"|([^,]*))`)
)

func (s *session) logInByToken(l Login, auth message) error {
	challenge := map[string]string{"qop": "auth"}
	for _, m := range directive.FindAllStringSubmatch(auth.text(authChallenge), -1) {
		challenge[m[1]] = m[2] + m[3]
	}
	offers := func(name, value string) bool { return slices.Contains(strings.Split(challenge[name], ","), value) }
	level, err := l.choose(func(p protection) bool { return offers("qop", qualities[p]) })
	if err != nil {
		return err
	}
	if level == privacy && !offers("cipher", "rc4") {
		return loginError{errors.New("for a token's privacy the NameNode offers the ciphers " + challenge["cipher"] + ", and Sluice has only rc4")}
	}
	d := digest{
		user: base64.StdEncoding.EncodeToString(l.Token.Identifier), password: base64.StdEncoding.EncodeToString(l.Token.Password),
		realm: challenge["realm"], nonce: challenge["nonce"], ownNonce: rand.Text(),
		uri: auth.text(authProtocol) + "/" + auth.text(authServer), level: level,
	}
	response := fmt.Sprintf(`charset=utf-8,username="%s",realm="%s",nonce="%s",nc=00000001,cnonce="%s",digest-uri="%s",response=%s,qop=%s`,
		d.user, d.realm, d.nonce, d.ownNonce, d.uri, d.proof("AUTHENTICATE"), qualities[level])
	if level == privacy {
		response += `,cipher="rc4"`
	}
	success, err := s.exchange(initiate(auth, []byte(response)), saslSuccess)
	if err != nil {
		return err
	}
	if !hmac.Equal(success.get(saslToken), []byte("rspauth="+d.proof(""))) {
		return loginError{errors.New("the NameNode did not prove that it knows the delegation token")}
	}
	if level > authentication {
		s.sealer = &digestSealer{out: d.stream("client-to-server"), in: d.stream("server-to-client")}
	}
	return nil
}

type digest struct {
	user, password, realm, nonce, ownNonce, uri string
	level                                       protection
}

func sum(parts ...string) string {
	hash := md5.Sum([]byte(strings.Join(parts, ":")))
	return string(hash[:])
}

func hexSum(parts ...string) string { return fmt.Sprintf("%x", sum(parts...)) }

// secret is what the RFC calls H(A1).
func (d digest) secret() string { return sum(sum(d.user, d.realm, d.password), d.nonce, d.ownNonce) }

// proof is the client's, or with no method the server's.
func (d digest) proof(method string) string {
	request := []string{method, d.uri}
	if d.level > authentication {
		request = append(request, strings.Repeat("0", 32))
	}
	return hexSum(fmt.Sprintf("%x", d.secret()), d.nonce, "00000001", d.ownNonce, qualities[d.level], hexSum(request...))
}

// digestStream is one direction of a conversation.
type digestStream struct {
	signingKey []byte
	cipher     *rc4.Cipher // nil without privacy
	count      uint32
}

func (d digest) stream(direction string) *digestStream {
	s := &digestStream{signingKey: []byte(sum(d.secret() + "Digest session key to " + direction + " signing key magic constant"))}
	if d.level == privacy {
		s.cipher, _ = rc4.NewCipher([]byte(sum(d.secret() + "Digest H(A1) to " + direction + " sealing key magic constant"))) // its size is right
	}
	return s
}

// The sizes of what follows a sealed message.
const macSize, trailerSize = 10, 6

// sign gives what follows the next message: its MAC, and then a version and its number.
func (s *digestStream) sign(plain []byte) (mac, trailer []byte) {
	trailer = binary.BigEndian.AppendUint32([]byte{0, 1}, s.count)
	s.count++
	h := hmac.New(md5.New, s.signingKey)
	h.Write(trailer[2:])
	h.Write(plain)
	return h.Sum(nil)[:macSize], trailer
}

func (s *digestStream) crypt(b []byte) []byte {
	if s.cipher != nil {
		s.cipher.XORKeyStream(b, b)
	}
	return b
}

type digestSealer struct{ out, in *digestStream }

func (d *digestSealer) seal(plain []byte) ([]byte, error) {
	mac, trailer := d.out.sign(plain)
	return append(d.out.crypt(slices.Concat(plain, mac)), trailer...), nil
}

func (d *digestSealer) open(sealed []byte) ([]byte, error) {
	size := len(sealed) - macSize - trailerSize
	if size < 0 {
		return nil, errForged
	}
	plain := d.in.crypt(sealed[:size+macSize])[:size]
	if mac, trailer := d.in.sign(plain); !hmac.Equal(sealed[size:], append(mac, trailer...)) {
		return nil, errForged
	}
	return plain, nil
}
