package namenode

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"iter"

	"google.golang.org/protobuf/encoding/protowire"
)

// maxFrame is the limit that Hadoop's own client puts on an answer.
const maxFrame = 128 << 20

var errGarbled = errors.New("the answer is not a NameNode's")

// message is an encoded protocol buffer. Fields go by their numbers in Hadoop's
// .proto files, which never change. A missing or garbled field reads as zero.
type message []byte

func (m message) withBytes(field protowire.Number, value []byte) message {
	return protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), value)
}

func (m message) withText(field protowire.Number, value string) message {
	return m.withBytes(field, []byte(value))
}

func (m message) withNumber(field protowire.Number, value uint64) message {
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), value)
}

// values yields each value of a field, still encoded.
func (m message) values(field protowire.Number, want protowire.Type) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for rest := m; len(rest) > 0; {
			number, kind, size := protowire.ConsumeField(rest)
			if size < 0 {
				return
			}
			_, _, tag := protowire.ConsumeTag(rest)
			if number == field && kind == want && !yield(rest[tag:size:size]) {
				return
			}
			rest = rest[size:]
		}
	}
}

func (m message) all(field protowire.Number) (all []message) {
	for encoded := range m.values(field, protowire.BytesType) {
		value, _ := protowire.ConsumeBytes(encoded)
		all = append(all, value)
	}
	return all
}

func (m message) get(field protowire.Number) (value message) {
	for encoded := range m.values(field, protowire.BytesType) {
		value, _ = protowire.ConsumeBytes(encoded)
	}
	return value
}

func (m message) text(field protowire.Number) string { return string(m.get(field)) }

func (m message) number(field protowire.Number) (value uint64) {
	for encoded := range m.values(field, protowire.VarintType) {
		value, _ = protowire.ConsumeVarint(encoded)
	}
	return value
}

// frame puts each message after its length, and the whole after its own.
func frame(messages ...message) []byte {
	b := make([]byte, 4)
	for _, m := range messages {
		b = protowire.AppendBytes(b, m)
	}
	binary.BigEndian.PutUint32(b, uint32(len(b)-4))
	return b
}

// readFrame reads what frame gave. Messages that were left out are empty.
func readFrame(r io.Reader) (messages [3]message, _ error) {
	var size uint32
	if err := binary.Read(r, binary.BigEndian, &size); err != nil {
		return messages, err
	}
	if size == 0 || size > maxFrame {
		return messages, fmt.Errorf("%w: it claims to have %d bytes", errGarbled, size)
	}
	rest, err := io.ReadAll(io.LimitReader(r, int64(size)))
	if err == nil && len(rest) < int(size) {
		err = io.ErrUnexpectedEOF
	}
	for i := 0; err == nil && len(rest) > 0; i++ {
		m, n := protowire.ConsumeBytes(rest)
		if n < 0 || i == len(messages) {
			return messages, errGarbled
		}
		messages[i], rest = m[:len(m):len(m)], rest[n:]
	}
	return messages, err
}
