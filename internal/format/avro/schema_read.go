package avro

import (
	"encoding/json"
	"strings"

	"github.com/twmb/avro"
)

// parseSchema parses a file's schema. Like Apache's library it overlooks faults in the
// parts that do not say how the data is laid out, and old writers left many.
func parseSchema(text string) (*avro.Schema, error) {
	schema, err := avro.Parse(text, avro.WithLaxNames(nil))
	if err == nil {
		return schema, nil
	}
	var tree any
	d := json.NewDecoder(strings.NewReader(text))
	if d.UseNumber(); d.Decode(&tree) != nil {
		return nil, err
	}
	strip(tree)
	return parseTree(tree)
}

func parseTree(tree any) (*avro.Schema, error) {
	text, err := json.Marshal(tree)
	if err != nil {
		return nil, err
	}
	return avro.Parse(string(text), avro.WithLaxNames(nil))
}

// strip removes what reading does not use, and logical types that are invalid. It names a record that has no name.
func strip(node any) {
	switch n := node.(type) {
	case []any:
		for _, part := range n {
			strip(part)
		}
	case object:
		for key, part := range n {
			switch {
			case part == nil, key == "default", key == "aliases", key == "order", key == "doc":
				delete(n, key)
			case key == "type", key == "fields", key == "items", key == "values":
				strip(part)
			}
		}
		if n["type"] == "record" && n["name"] == "" { // as Polars leaves the outermost
			n["name"] = "_unnamed"
		}
		if _, named := n["logicalType"].(string); !named {
			delete(n, "logicalType")
		} else if kind := n["type"]; kind == "bytes" || kind == "fixed" {
			if _, err := parseTree(n); err != nil {
				delete(n, "logicalType")
			}
		}
	}
}
