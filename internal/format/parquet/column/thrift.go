package column

import (
	"errors"
	"fmt"

	"github.com/parquet-go/parquet-go/encoding/thrift"
)

const (
	maxThriftDepth = 32      // Parquet's own structures have 8 levels
	maxThriftItems = 8 << 20 // in all the lists of a footer
)

var compact thrift.CompactProtocol

// unmarshal decodes the struct at the start of data, and returns its length.
// Strings in v are parts of data.
//
// It walks the data first, since the library allocates whatever length a list
// claims and follows any depth of nesting.
func unmarshal(data []byte, v any) (int, error) {
	r := compact.NewReaderFromBytes(data)
	if err := (&thriftWalk{Reader: r}).value(thrift.STRUCT, 0); err != nil {
		return 0, err
	}
	r.ResetBytes(data)
	err := thrift.NewDecoder(r).Decode(v)
	return r.BytesRead(), err
}

type thriftWalk struct {
	thrift.Reader
	items int64
}

func (w *thriftWalk) value(t thrift.Type, depth int) (err error) {
	if depth > maxThriftDepth {
		return errors.New("its structures are nested too deeply")
	}
	switch t {
	case thrift.TRUE, thrift.FALSE, thrift.I8:
		_, err = w.ReadInt8()
	case thrift.I16, thrift.I32, thrift.I64:
		_, err = w.ReadInt64()
	case thrift.DOUBLE:
		_, err = w.ReadFloat64()
	case thrift.BINARY:
		_, err = w.ReadBytes()
	case thrift.LIST, thrift.SET:
		return w.list(depth + 1)
	case thrift.STRUCT:
		return w.fields(depth + 1)
	default:
		return fmt.Errorf("it has a value of the unknown type %d", t)
	}
	return err
}

func (w *thriftWalk) list(depth int) error {
	list, err := w.ReadList()
	if w.items += int64(list.Size); w.items > maxThriftItems {
		return fmt.Errorf("its lists are past the limit of %d items", maxThriftItems)
	}
	for i := int32(0); err == nil && i < list.Size; i++ {
		err = w.value(list.Type, depth)
	}
	return err
}

func (w *thriftWalk) fields(depth int) error {
	for {
		f, err := w.ReadField()
		if err != nil || f.Type == thrift.STOP {
			return err
		}
		if f.Type == thrift.TRUE || f.Type == thrift.FALSE { // the type is the value
			continue
		}
		if err := w.value(f.Type, depth); err != nil {
			return err
		}
	}
}
