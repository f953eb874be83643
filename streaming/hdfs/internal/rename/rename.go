// Package rename asks a NameNode for a rename that does not overwrite.
//
// The client library's own Rename always overwrites, and looking first would
// leave a moment in which another writer's file is lost. So this package sends
// the request itself, on the connection that the library keeps unexported.
package rename

import (
	"errors"
	"reflect"
	"unsafe"

	gohdfs "github.com/colinmarc/hdfs/v2"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
)

type connection interface {
	Execute(method string, request, response proto.Message) error
}

var errLibrary = errors.New("this version of github.com/colinmarc/hdfs cannot rename without overwriting: use v2.9.0")

// NoReplace moves from to to, and fails if to exists.
func NoReplace(c *gohdfs.Client, from, to string) error {
	field := reflect.ValueOf(c).Elem().FieldByName("namenode")
	if !field.IsValid() {
		return errLibrary
	}
	conn, ok := reflect.TypeAssert[connection](reflect.NewAt(field.Type(), unsafe.Pointer(field.UnsafeAddr())).Elem())
	requestType, err1 := protoregistry.GlobalTypes.FindMessageByName("hadoop.hdfs.Rename2RequestProto")
	responseType, err2 := protoregistry.GlobalTypes.FindMessageByName("hadoop.hdfs.Rename2ResponseProto")
	if !ok || err1 != nil || err2 != nil {
		return errLibrary
	}
	request := requestType.New()
	fields := request.Descriptor().Fields()
	request.Set(fields.ByName("src"), protoreflect.ValueOfString(from))
	request.Set(fields.ByName("dst"), protoreflect.ValueOfString(to))
	request.Set(fields.ByName("overwriteDest"), protoreflect.ValueOfBool(false))
	return conn.Execute("rename2", request.Interface(), responseType.New().Interface())
}
