package wire

import (
	"encoding/binary"
	"io"
	"math/bits"
	"strings"
	"unsafe"

	"github.com/sluice/sluice/internal/codec"
	"github.com/sluice/sluice/internal/task"
	"github.com/sluice/sluice/internal/task/guard"
)

// Packer hides a job's types from code that carries its records in their packed
// form. A value that packs as nothing takes one byte, so that it can be counted.
type Packer interface {
	// Pack passes all of in to out.
	Pack(in task.Groups, out PackedSink) error
	// Unpack gives the groups of in their types.
	Unpack(in PackedGroups) task.Groups
	// Size is the length of every value, or -1.
	Size() int
	// Skip gives the length of the first of values.
	Skip(values []byte) int
	// AppendLine appends a record's line, from its key on and with no ending.
	AppendLine(dst []byte, source int, key, value []byte) ([]byte, error)
	// ParseLine reads what AppendLine appended.
	ParseLine(line string) (source int, key, value []byte, err error)
}

// PackedSink takes groups. It must copy what it keeps.
type PackedSink interface {
	Key(key []byte) error
	// Values takes the next values of the last key.
	Values(values []byte) error
}

// PackedGroups gives groups, in order.
type PackedGroups interface {
	// NextKey moves past what is left of the last key's values.
	NextKey() (key string, ok bool)
	// NextValues gives some of the key's values, or "" after the last.
	NextValues() string
	Err() error
}

// packSize is how many bytes of values are worth a call.
const packSize = 16 << 10

type packer[K, V any] struct {
	layout Layout
	key    *codec.Codec[K]
	value  *codec.Codec[V]
	empty  bool // whether values pack as nothing
}

// NewPacker returns the packer of a job's keys and values.
func NewPacker[K, V any](l Layout, key *codec.Codec[K], value *codec.Codec[V]) Packer {
	return &packer[K, V]{l, key, value, value.Size() == 0}
}

func (p *packer[K, V]) Size() int {
	if p.empty {
		return 1
	}
	return p.value.Size()
}

func (p *packer[K, V]) Skip(values []byte) int {
	if p.empty {
		return 1
	}
	return p.value.Skip(values)
}

func (p *packer[K, V]) packValue(dst []byte, value *V) []byte {
	if p.empty {
		return append(dst, 0)
	}
	return p.value.Pack(dst, value)
}

func (p *packer[K, V]) Pack(in task.Groups, out PackedSink) error {
	return guard.Protect(func() (err error) {
		groups, key, value := in.(task.Grouper[K, V]), new(K), new(V)
		mask, isWord := p.value.Word()
		var buf []byte
		add := func(v V) bool {
			if unsafe.Sizeof(v) == 8 && isWord {
				buf = binary.BigEndian.AppendUint64(buf, *(*uint64)(unsafe.Pointer(&v))^mask)
			} else {
				*value = v
				buf = p.packValue(buf, value)
			}
			if len(buf) >= packSize {
				buf, err = buf[:0], out.Values(buf)
			}
			return err == nil
		}
		for groups.Next(key) {
			buf = p.key.Pack(buf[:0], key)
			if buf, err = buf[:0], out.Key(buf); err == nil {
				groups.Values(add)
			}
			if err == nil {
				err = out.Values(buf)
			}
			if err != nil {
				return err
			}
		}
		return in.Err()
	})
}

func (p *packer[K, V]) AppendLine(dst []byte, source int, key, value []byte) ([]byte, error) {
	k, v := new(K), new(V)
	p.key.Unpack(key, k)
	p.value.Unpack(value, v)
	line := append(p.key.AppendWire(dst, k, p.layout.ASCII()), '\t')
	if p.layout.Sourced {
		line = append(line, byte('a'+source))
	}
	line = p.value.AppendWire(line, v, p.layout.ASCII())
	return line, checkSize(len(line) - len(dst))
}

func (p *packer[K, V]) ParseLine(line string) (source int, key, value []byte, _ error) {
	keyText, valueText, found := strings.Cut(line, "\t")
	if !found || p.layout.Sourced && valueText == "" {
		return 0, nil, nil, io.ErrUnexpectedEOF
	}
	if p.layout.Sourced {
		source, valueText = int(valueText[0]-'a'), valueText[1:]
	}
	k, v := new(K), new(V)
	if err := p.key.ParseWire(keyText, k, p.layout.ASCII()); err != nil {
		return 0, nil, nil, guard.Prefix("key", err)
	}
	if err := p.value.ParseWire(valueText, v, p.layout.ASCII()); err != nil {
		return 0, nil, nil, guard.Prefix("value", err)
	}
	return source, p.key.Pack(nil, k), p.packValue(nil, v), nil
}

func (p *packer[K, V]) Unpack(in PackedGroups) task.Groups {
	return &unpacker[K, V]{PackedGroups: in, codecs: p}
}

type unpacker[K, V any] struct {
	PackedGroups
	codecs  *packer[K, V]
	scratch V // the codec's argument would escape to the heap from anywhere else
}

func (u *unpacker[K, V]) Next(key *K) bool {
	packed, ok := u.NextKey()
	if ok {
		u.codecs.key.UnpackString(packed, key)
	}
	return ok
}

func (u *unpacker[K, V]) Values(yield func(V) bool) {
	c, empty := u.codecs.value, u.codecs.empty
	mask, isWord := c.Word()
	for values := u.NextValues(); values != ""; values = u.NextValues() {
		for values != "" {
			switch {
			case unsafe.Sizeof(u.scratch) == 8 && isWord: // spares a call for each value
				*(*uint64)(unsafe.Pointer(&u.scratch)), values = bits.ReverseBytes64(word(values))^mask, values[8:]
			case empty:
				values = values[1:]
			default:
				values = c.UnpackString(values, &u.scratch)
			}
			if !yield(u.scratch) {
				return
			}
		}
	}
}

func (u *unpacker[K, V]) Close() {}
