package hdfs

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

// From Hadoop's RpcSaslProto.
const (
	saslStateField = 2
	saslSuccess    = 0
	saslChallenge  = 3
)

// maxSASLFrame is far more than a step of a login takes.
const maxSASLFrame = 1 << 20

// withTokenLogin mends the client library's login with a delegation token.
//
// A NameNode's second message says SUCCESS and carries its proof that it knows
// the token. The library wants that proof in a CHALLENGE, answers it, and only
// then takes SUCCESS. So it is shown the message twice, first as a CHALLENGE,
// which it verifies, and its answer is dropped.
func withTokenLogin(dial dialFunc) dialFunc {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return &tokenLogin{Conn: conn}, nil
	}
}

type tokenLogin struct {
	net.Conn
	frames  int // how many have come from the NameNode, up to two
	pending bytes.Buffer
	drop    bool
}

func (c *tokenLogin) Read(p []byte) (int, error) {
	if c.pending.Len() == 0 && c.frames < 2 {
		if err := c.receive(); err != nil {
			return 0, err
		}
	}
	if c.pending.Len() > 0 {
		return c.pending.Read(p)
	}
	return c.Conn.Read(p)
}

func (c *tokenLogin) Write(p []byte) (int, error) {
	if c.drop {
		c.drop = false
		return len(p), nil
	}
	return c.Conn.Write(p)
}

func (c *tokenLogin) receive() error {
	var size uint32
	if err := binary.Read(c.Conn, binary.BigEndian, &size); err != nil {
		return err
	}
	if size > maxSASLFrame {
		return fmt.Errorf("a login message of %d bytes cannot be a NameNode's", size)
	}
	frame := make([]byte, size)
	if _, err := io.ReadFull(c.Conn, frame); err != nil {
		return err
	}
	if c.frames++; c.frames == 2 {
		if challenge := successAsChallenge(frame); challenge != nil {
			c.queue(challenge)
			c.drop = true
		}
	}
	c.queue(frame)
	return nil
}

func (c *tokenLogin) queue(frame []byte) {
	c.pending.Write(binary.BigEndian.AppendUint32(nil, uint32(len(frame))))
	c.pending.Write(frame)
}

// successAsChallenge takes a header and a message, each after its length. It
// returns nil unless the message says SUCCESS.
func successAsChallenge(frame []byte) []byte {
	_, header := protowire.ConsumeBytes(frame)
	if header < 0 {
		return nil
	}
	message, _ := protowire.ConsumeBytes(frame[header:])
	for rest := message; len(rest) > 0; {
		_, _, n := protowire.ConsumeField(rest)
		if n < 0 {
			return nil
		}
		if bytes.Equal(rest[:n], saslState(saslSuccess)) {
			// Of a field that occurs twice, the last counts.
			return protowire.AppendBytes(slices.Clone(frame[:header]), slices.Concat(message, saslState(saslChallenge)))
		}
		rest = rest[n:]
	}
	return nil
}

func saslState(state uint64) []byte {
	return protowire.AppendVarint(protowire.AppendTag(nil, saslStateField, protowire.VarintType), state)
}
