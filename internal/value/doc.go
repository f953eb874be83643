// Package value is the one description of a Go type, with the one way to read and
// write its numbers and times. The codec, the formats and parameters all build on it.
//
// # Describing a type
//
// [Describe] turns a reflect.Type into a [Tree] of [Type]s. A reader or writer walks the
// tree beside a pointer, switching on [Type.Kind], so a record costs no reflection.
// [Rules] hold what differs between users: the [View], the tag that names fields, the
// marshalers that count, and the spelling of infinity. A file format asks for
//
//	Rules{View: Record, Tag: "avro", Marshalers: []*Marshaler{ViaText, ViaBinary, ViaJSON}}
//
// and calls [Tree.Writable] before it writes. Tags that mean the same in every format
// are [Tags]. They reach the Type of the scalar, through any pointers, slices and maps.
//
// # Reading a file
//
// [Field.Find] picks a field's column among a file's names, or says why there is none;
// [Field.Default] is the text for a field that has no column. A [Heap], one for each
// reader, makes pointers, slices and maps, and holds a record to [MaxDecoded].
// [Type.SetInt] and [Type.SetFloat] store numbers, and [UnixTime] converts them to times.
// [In] adds a field's name to an error.
//
// # Text
//
// [Type.Append] and [Type.Parse] convert a scalar to text and back, and [Heap.Set] also
// fills a pointer to one. Numbers are then plain, as programs write them.
// [Type.ParseNumeral] takes them as people write them, in a [Style]. Times have one
// parser, [ParseTime], which never gives time.Local.
//
// # Subpackages
//
// Package json reads and writes any Type as JSON, package cell as one cell of a table,
// and package digits has the arithmetic beneath.
package value
