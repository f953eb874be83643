import azkaban.execapp.FlowRunner;
import azkaban.executor.*;
import azkaban.flow.Flow;
import azkaban.jobtype.JobTypeManager;
import azkaban.project.*;
import azkaban.utils.DirectoryFlowLoader;
import java.io.File;
import java.lang.reflect.Proxy;
import java.util.concurrent.*;
import org.apache.log4j.Logger;

/** Loads a project with Azkaban's loader, and runs its flows with the executor's engine, which keeps no history here. */
public class RunAzkaban {
  static <T> T noDatabase(Class<T> type) {
    return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type},
        (proxy, method, args) -> method.getReturnType() == boolean.class ? true : null));
  }

  /** Azkaban would wait for ever for a thread that has thrown. */
  static class Threads extends ScheduledThreadPoolExecutor {
    Threads() {
      super(4);
    }

    @Override
    protected void afterExecute(Runnable job, Throwable unused) {
      try {
        ((Future<?>) job).get();
      } catch (InterruptedException | ExecutionException e) {
        e.printStackTrace();
        System.exit(1);
      }
    }
  }

  public static void main(String[] args) throws Exception {
    DirectoryFlowLoader loader = new DirectoryFlowLoader(Logger.getRootLogger());
    loader.loadProjectFlow(new File(args[0]));
    if (!loader.getErrors().isEmpty() || loader.getFlowMap().size() != 1) {
      throw new IllegalStateException(loader.getErrors() + " in " + loader.getFlowMap().keySet());
    }
    Project project = new Project(1, "test");
    project.setFlows(loader.getFlowMap());
    for (Flow flow : loader.getFlowMap().values()) {
      ExecutableFlow run = new ExecutableFlow(project, flow);
      run.setExecutionPath(args[0]);
      run.setExecutionId(1);
      JobTypeManager types = new JobTypeManager(null, RunAzkaban.class.getClassLoader());
      new FlowRunner(run, noDatabase(ExecutorLoader.class), noDatabase(ProjectLoader.class), types, new Threads()).run();
      for (ExecutableNode job : run.getExecutableNodes()) {
        System.out.println(job.getId() + " took " + (job.getAttempt() + 1) + " attempts");
      }
      System.out.println("flow " + flow.getId() + ": " + run.getStatus());
    }
    System.exit(0);
  }
}
