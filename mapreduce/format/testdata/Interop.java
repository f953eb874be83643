import java.io.File;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import org.apache.avro.Schema;
import org.apache.avro.file.CodecFactory;
import org.apache.avro.file.DataFileReader;
import org.apache.avro.file.DataFileWriter;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.io.EncoderFactory;

/** In the folder given: writes CODEC.avro for each codec, prints sluice.avro, and copies it to copy.avro. */
public class Interop {
  static final Schema EVENT = new Schema.Parser().parse("""
      {"type": "record", "name": "Event", "namespace": "org.example", "fields": [
        {"name": "unread", "type": {"type": "map", "values": ["null", {"type": "array", "items": "double"}]}},
        {"name": "event_id", "type": "int"},
        {"name": "title", "type": {"type": "string", "avro.java.string": "String"}},
        {"name": "note", "type": ["null", "string"], "default": null},
        {"name": "score", "type": "float"},
        {"name": "kind", "type": {"type": "enum", "name": "Kind", "symbols": ["VIEW", "BUY"]}},
        {"name": "at", "type": {"type": "long", "logicalType": "timestamp-millis"}},
        {"name": "price", "type": {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2}},
        {"name": "history", "type": {"type": "array", "items": "Kind"}}
      ]}""");

  static GenericRecord event(int i) {
    var kind = new GenericData.EnumSymbol(EVENT.getField("kind").schema(), i % 2 == 0 ? "VIEW" : "BUY");
    var event = new GenericData.Record(EVENT);
    event.put("unread", Map.of("k", List.of(1.0, 2.0)));
    event.put("event_id", i);
    event.put("title", "caf\u00e9 " + i);
    event.put("note", i % 3 == 0 ? null : "n");
    event.put("score", i / 4f);
    event.put("kind", kind);
    event.put("at", 1_700_000_000_000L + i);
    event.put("price", ByteBuffer.wrap(java.math.BigInteger.valueOf(-i).toByteArray()));
    event.put("history", List.of(kind, kind));
    return event;
  }

  public static void main(String[] args) throws Exception {
    for (String codec : List.of("null", "deflate", "snappy", "zstandard", "bzip2")) {
      try (var out = new DataFileWriter<GenericRecord>(new GenericDatumWriter<>(EVENT))) {
        // The blocking encoder writes arrays and maps in their other form, with sizes.
        if (codec.equals("deflate")) out.setEncoder(o -> EncoderFactory.get().blockingBinaryEncoder(o, null));
        out.setCodec(CodecFactory.fromString(codec)).setSyncInterval(2000).create(EVENT, new File(args[0], codec + ".avro"));
        for (int i = 0; i < 500; i++) out.append(event(i));
      }
    }
    try (var in = new DataFileReader<GenericRecord>(new File(args[0], "sluice.avro"), new GenericDatumReader<>());
        var out = new DataFileWriter<GenericRecord>(new GenericDatumWriter<>(in.getSchema()))) {
      out.create(in.getSchema(), new File(args[0], "copy.avro"));
      for (GenericRecord record : in) {
        System.out.write((record + "\n").getBytes("UTF-8"));
        out.append(record);
      }
      System.out.flush();
    }
  }
}
