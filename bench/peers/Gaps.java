import java.io.IOException;
import org.apache.hadoop.conf.Configured;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.NullWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.Reducer;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.util.Tool;
import org.apache.hadoop.util.ToolRunner;

/** gaps, tuned by hand for one reducer: a movie and a time share one long, and no line is decoded. */
public class Gaps extends Configured implements Tool {
  public static class Pack extends Mapper<LongWritable, Text, LongWritable, NullWritable> {
    private final LongWritable key = new LongWritable();

    @Override
    protected void map(LongWritable offset, Text line, Context out) throws IOException, InterruptedException {
      if (offset.get() == 0) return; // the header
      byte[] text = line.getBytes();
      long movie = 0, time = 0;
      for (int i = 0, column = 0; i < line.getLength(); i++) {
        if (text[i] == ',') column++;
        else if (column == 1) movie = movie * 10 + text[i] - '0';
        else if (column == 3) time = time * 10 + text[i] - '0';
      }
      key.set(movie << 32 | time);
      out.write(key, NullWritable.get());
    }
  }

  public static class Longest extends Reducer<LongWritable, NullWritable, LongWritable, Text> {
    private long movie, count, last, longest;

    @Override
    protected void reduce(LongWritable key, Iterable<NullWritable> ratings, Context out) throws IOException, InterruptedException {
      long time = key.get() & 0xFFFFFFFFL;
      if (key.get() >> 32 != movie) cleanup(out);
      if (count > 0) longest = Math.max(longest, time - last);
      movie = key.get() >> 32;
      last = time;
      for (NullWritable rating : ratings) count++;
    }

    @Override
    protected void cleanup(Context out) throws IOException, InterruptedException {
      if (count > 0) out.write(new LongWritable(movie), new Text(count + "\t" + longest));
      count = longest = 0;
    }
  }

  @Override
  public int run(String[] args) throws Exception {
    Job job = Job.getInstance(getConf(), "gaps");
    job.setJarByClass(Gaps.class);
    job.setMapperClass(Pack.class);
    job.setReducerClass(Longest.class);
    job.setMapOutputKeyClass(LongWritable.class);
    job.setMapOutputValueClass(NullWritable.class);
    FileInputFormat.addInputPath(job, new Path(args[0]));
    FileOutputFormat.setOutputPath(job, new Path(args[1]));
    return job.waitForCompletion(true) ? 0 : 1;
  }

  public static void main(String[] args) throws Exception {
    System.exit(ToolRunner.run(new Gaps(), args));
  }
}
