package sluice;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapred.FileSplit;
import org.apache.hadoop.mapred.InputSplit;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.lib.NLineInputFormat;

/**
 * Gives each map task one line of a file, and asks for it to run on one of the hosts
 * that the same line of the file "hosts", beside it, names.
 */
public class Assignments extends NLineInputFormat {
  @Override
  public InputSplit[] getSplits(JobConf job, int wanted) throws IOException {
    InputSplit[] splits = super.getSplits(job, wanted);
    Path file = new Path(((FileSplit) splits[0]).getPath().getParent(), "hosts");
    BufferedReader lines =
        new BufferedReader(new InputStreamReader(file.getFileSystem(job).open(file), StandardCharsets.UTF_8));
    try {
      for (int i = 0; i < splits.length; i++) {
        FileSplit split = (FileSplit) splits[i];
        String line = lines.readLine();
        String[] hosts = line == null || line.isEmpty() ? new String[0] : line.split(",");
        splits[i] = new FileSplit(split.getPath(), split.getStart(), split.getLength(), hosts);
      }
    } finally {
      lines.close();
    }
    return splits;
  }
}
