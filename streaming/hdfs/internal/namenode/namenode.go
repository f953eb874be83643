// Package namenode makes the calls to a NameNode that the client library lacks.
// It sends them on the connection that the library keeps unexported.
package namenode

import (
	"errors"
	"reflect"
	"unsafe"

	gohdfs "github.com/colinmarc/hdfs/v2"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
)

// Rename moves from to to, and fails if to exists. The library's own always
// overwrites, and looking first would leave a moment in which another writer's
// file is lost.
func Rename(c *gohdfs.Client, from, to string) error {
	_, err := call(c, "rename2", "Rename2", fields{"src": from, "dst": to, "overwriteDest": false})
	return err
}

// EncryptionZone gives the root of the zone that path is in, or "" for none.
func EncryptionZone(c *gohdfs.Client, path string) (string, error) {
	response, err := call(c, "getEZForPath", "GetEZForPath", fields{"src": path})
	if err != nil {
		return "", err
	}
	return get(get(response, "zone").Message(), "path").String(), nil
}

// HasQuota reports whether a folder has a quota of any kind.
func HasQuota(c *gohdfs.Client, path string) (bool, error) {
	response, err := call(c, "getQuotaUsage", "GetQuotaUsage", fields{"path": path})
	if err != nil {
		return false, err
	}
	isSet := func(m protoreflect.Message, name protoreflect.Name) bool { return int64(get(m, name).Uint()) >= 0 }
	usage := get(response, "usage").Message()
	has := isSet(usage, "quota") || isSet(usage, "spaceQuota")
	byType := get(get(usage, "typeQuotaInfos").Message(), "typeQuotaInfo").List()
	for i := range byType.Len() {
		has = has || isSet(byType.Get(i).Message(), "quota")
	}
	return has, nil
}

type fields map[protoreflect.Name]any

type connection interface {
	Execute(method string, request, response proto.Message) error
}

var errLibrary = errors.New("this version of github.com/colinmarc/hdfs lacks what Sluice needs: use v2.9.0")

func call(c *gohdfs.Client, method string, message protoreflect.FullName, args fields) (protoreflect.Message, error) {
	field := reflect.ValueOf(c).Elem().FieldByName("namenode")
	if !field.IsValid() {
		return nil, errLibrary
	}
	conn, ok := reflect.TypeAssert[connection](reflect.NewAt(field.Type(), unsafe.Pointer(field.UnsafeAddr())).Elem())
	requestType, err1 := protoregistry.GlobalTypes.FindMessageByName("hadoop.hdfs." + message + "RequestProto")
	responseType, err2 := protoregistry.GlobalTypes.FindMessageByName("hadoop.hdfs." + message + "ResponseProto")
	if !ok || err1 != nil || err2 != nil {
		return nil, errLibrary
	}
	request, response := requestType.New(), responseType.New()
	for name, value := range args {
		request.Set(request.Descriptor().Fields().ByName(name), protoreflect.ValueOf(value))
	}
	return response, conn.Execute(method, request.Interface(), response.Interface())
}

func get(m protoreflect.Message, name protoreflect.Name) protoreflect.Value {
	return m.Get(m.Descriptor().Fields().ByName(name))
}
