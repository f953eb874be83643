package namenode

import (
	"bytes"
	"io"
	"net"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

const protocol = "org.apache.hadoop.hdfs.protocol.ClientProtocol"

// The numbers of calls that are part of the connection itself.
const (
	contextCall = -3
	saslCall    = -33
)

// The fields of RpcResponseHeaderProto, and the status after which the NameNode hangs up.
const (
	answerCall    = 1
	answerStatus  = 2
	answerClass   = 4
	answerMessage = 5

	statusFatal = 2
)

// sealSize keeps a sealed piece within the 64 KiB that Java's SASL takes.
const sealSize = 32 << 10

// session is one connection to one NameNode.
type session struct {
	conn     net.Conn
	clientID []byte
	sealer   sealer // nil unless hadoop.rpc.protection asks for integrity or privacy
	unsealed bytes.Buffer
}

// sealer signs or encrypts what follows a login.
type sealer interface {
	seal(plain []byte) ([]byte, error)
	open(sealed []byte) ([]byte, error)
}

type answer struct {
	header, body message
	refusal      *Exception
	fatal        bool
}

func (c *Client) connect(address string) (*session, error) {
	conn, err := c.Dial(c.life, "tcp", address)
	if err != nil {
		return nil, err
	}
	s := &session{conn: conn, clientID: c.id[:]}
	user, err := s.logIn(c.Login, address)
	if err == nil {
		context := message{}.withText(3, protocol) // IpcConnectionContextProto
		if user != nil {
			context = context.withBytes(2, user)
		}
		err = s.send(frame(s.header(contextCall, -1), context))
	}
	if err != nil {
		_ = conn.Close()
		return nil, err
	}
	return s, nil
}

// header gives an RpcRequestHeaderProto.
func (s *session) header(id int32, try int) message {
	const protocolBuffers, finalPacket = 2, 0
	return message{}.withNumber(1, protocolBuffers).withNumber(2, finalPacket).
		withNumber(3, protowire.EncodeZigZag(int64(id))).withBytes(4, s.clientID).withNumber(5, protowire.EncodeZigZag(int64(try)))
}

func (s *session) call(id int32, try int, method string, request message) (answer, error) {
	name := message{}.withText(1, method).withText(2, protocol).withNumber(3, 1) // RequestHeaderProto
	if err := s.send(frame(s.header(id, try), name, request)); err != nil {
		return answer{}, err
	}
	if s.sealer != nil {
		return readAnswer(s, id)
	}
	return readAnswer(s.conn, id)
}

func readAnswer(r io.Reader, id int32) (answer, error) {
	m, err := readFrame(r)
	a := answer{header: m[0], body: m[1]}
	switch status := a.header.number(answerStatus); {
	case err != nil:
		return a, err
	case status != 0:
		a.refusal, a.fatal = NewException(a.header.text(answerClass), a.header.text(answerMessage)), status == statusFatal
	case int32(a.header.number(answerCall)) != id:
		return a, errGarbled
	}
	return a, nil
}

func (s *session) send(data []byte) error {
	if s.sealer == nil {
		_, err := s.conn.Write(data)
		return err
	}
	for piece := range slices.Chunk(data, sealSize) {
		sealed, err := s.sealer.seal(piece)
		if err == nil {
			err = s.sendSASL(sasl(saslWrap).withBytes(saslToken, sealed))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Read gives what the NameNode has sealed.
func (s *session) Read(p []byte) (int, error) {
	for s.unsealed.Len() == 0 {
		m, err := s.receiveSASL(saslWrap)
		if err != nil {
			return 0, err
		}
		plain, err := s.sealer.open(m.get(saslToken))
		if err != nil {
			return 0, err
		}
		s.unsealed.Write(plain)
	}
	return s.unsealed.Read(p)
}
