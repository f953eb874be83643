import java.io.*;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.util.TreeSet;
import org.apache.hadoop.conf.Configuration;
import org.apache.oozie.service.*;
import org.apache.oozie.workflow.WorkflowException;
import org.apache.oozie.workflow.lite.*;

/** Gives each file to the schemas and the parser of an Oozie server that has only the services they need. */
public class ParseOozie {
  public static void main(String[] paths) throws Exception {
    File home = Files.createTempDirectory(new File(".").toPath().toAbsolutePath(), "oozie").toFile();
    new File(home, "conf").mkdir();
    System.setProperty("oozie.home.dir", home.getPath());
    System.setProperty("java.io.tmpdir", home.getPath());
    Services services = new Services();
    services.getConf().set(Services.CONF_SERVICE_CLASSES,
        String.join(",", SchemaService.class.getName(), ActionService.class.getName(), ELService.class.getName()));
    services.getConf().set("oozie.service.ActionService.executor.classes", "org.apache.oozie.action.hadoop.ShellActionExecutor");
    services.getConf().set("oozie.service.ActionService.executor.ext.classes", " ");
    // Loading the functions of expressions would take the database's jars, and parsing calls none.
    services.getConf().getValByRegex("ELService\\.(ext\\.)?(functions|constants)").keySet().forEach(key -> services.getConf().set(key, " "));
    services.init();
    for (String path : paths) {
      Configuration job = new Configuration(false);
      job.set("resourceManager", "localhost:8032");
      job.set("nameNode", "hdfs://localhost:8020");
      try (Reader file = new FileReader(path, StandardCharsets.UTF_8)) {
        LiteWorkflowApp app = new LiteWorkflowAppParser(services.get(SchemaService.class).getSchema(SchemaService.SchemaName.WORKFLOW),
            LiteWorkflowStoreService.LiteControlNodeHandler.class, LiteWorkflowStoreService.LiteDecisionHandler.class,
            LiteWorkflowStoreService.LiteActionHandler.class).validateAndParse(file, job);
        TreeSet<String> actions = new TreeSet<>();
        for (NodeDef node : app.getNodeDefs()) {
          if (node instanceof ActionNodeDef) {
            actions.add(node.getName() + (node.getUserRetryMax().equals("null") ? "" : " retries " + node.getUserRetryMax()));
          }
        }
        System.out.println("parsed " + app.getName() + ": " + actions);
      } catch (WorkflowException e) {
        System.out.println("refused " + new File(path).getName() + ": " + e.getMessage());
      }
    }
    System.exit(0);
  }
}
