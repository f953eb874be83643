package parquet

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"os"
	"path/filepath"
	"reflect"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/testing/peertest"
)

// publicFiles are those of the Apache Parquet project's parquet-testing.
const publicFiles = "../../../../shared/data/parquet-testing"

func TestPublicFilesGiveWhatPyarrowGives(t *testing.T) {
	files, _ := filepath.Glob(filepath.Join(publicFiles, "*.parquet"))
	if len(files) == 0 {
		t.Skip("the public test files are not in ", publicFiles)
	}
	agreeWithPyarrow(t, files)
}

func TestEveryEncodingAndCodecOfPyarrow(t *testing.T) {
	dir := t.TempDir()
	peertest.Python(t, filepath.Join("testdata", "variety.py"), dir)
	files, _ := filepath.Glob(filepath.Join(dir, "*"))
	require.Len(t, files, 6)
	agreeWithPyarrow(t, files)
}

func agreeWithPyarrow(t *testing.T, files []string) {
	dumps := json.NewDecoder(bytes.NewReader(peertest.Python(t, append([]string{filepath.Join("testdata", "dump.py")}, files...)...)))
	for _, name := range files {
		var want struct {
			Type arrowType
			Rows []any
		}
		require.NoError(t, dumps.Decode(&want))
		if filepath.Base(name) == "int96_from_spark.parquet" {
			// pyarrow overflows in the year 290000. This is what Spark was given, by the file's notes.
			want.Rows[5] = []any{"9089380393200000000000"}
		}
		t.Run(filepath.Base(name), func(t *testing.T) {
			file, err := os.ReadFile(name)
			require.NoError(t, err)
			got := readAs(t, want.Type.goType(), file, len(file)/3, len(file)/2)
			require.Equal(t, len(want.Rows), got.Len())
			for i, row := range want.Rows {
				require.Equal(t, row, spellLikeDump(got.Index(i)), "row %d", i)
			}
		})
	}
}

type arrowType struct {
	Kind  string
	Names []string
	Parts []arrowType
}

type decimalText string

func (a arrowType) goType() reflect.Type {
	nullable := func(i int) reflect.Type { return reflect.PointerTo(a.Parts[i].goType()) }
	switch a.Kind {
	case "struct":
		var fields []reflect.StructField
		for i, name := range a.Names {
			fields = append(fields, reflect.StructField{Name: fmt.Sprint("F", i), Type: nullable(i), Tag: reflect.StructTag(fmt.Sprintf("parquet:%q", name))})
		}
		return reflect.StructOf(fields)
	case "map":
		return reflect.MapOf(a.Parts[0].goType(), nullable(1))
	case "list":
		return reflect.SliceOf(nullable(0))
	}
	return reflect.TypeOf(map[string]any{
		"boolean": false, "signed_integer": int64(0), "unsigned_integer": uint64(0), "floating": 0.0, "decimal": decimalText(""),
		"timestamp": time.Time{}, "date": time.Time{}, "time": time.Duration(0), "null": 0, "bytes": "",
	}[a.Kind])
}

func spellLikeDump(v reflect.Value) any {
	switch x := v.Interface().(type) {
	case string:
		return hex.EncodeToString([]byte(x))
	case time.Duration:
		return fmt.Sprint(int64(x))
	case time.Time:
		nanos := new(big.Int).Mul(big.NewInt(x.Unix()), big.NewInt(1e9))
		return nanos.Add(nanos, big.NewInt(int64(x.Nanosecond()))).String()
	case float64:
		if math.IsNaN(x) {
			return "nan"
		}
		return fmt.Sprintf("%016x", math.Float64bits(x))
	}
	parts := []any{}
	switch v.Kind() {
	case reflect.Pointer:
		if v.IsNil() {
			return nil
		}
		return spellLikeDump(v.Elem())
	case reflect.Map:
		entries := map[string]any{}
		for key, elem := range v.Seq2() {
			entries[spellLikeDump(key).(string)] = spellLikeDump(elem)
		}
		return entries
	case reflect.Struct:
		for i := range v.NumField() {
			parts = append(parts, spellLikeDump(v.Field(i)))
		}
	case reflect.Slice:
		for i := range v.Len() {
			parts = append(parts, spellLikeDump(v.Index(i)))
		}
	default:
		return fmt.Sprint(v.Interface())
	}
	return parts
}
