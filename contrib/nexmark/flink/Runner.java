import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Properties;
import org.apache.flink.api.common.JobID;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.ConfigurationUtils;
import org.apache.flink.runtime.jobgraph.JobGraph;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.runtime.util.EnvironmentInformation;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.TableDescriptor;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;

/**
 * Keeps a Flink cluster running. Arguments: a settings file, the parallelism, a checkpoint URI.
 * It answers each line of input with one line; the fields of a request are separated by NUL.
 *
 * <pre>
 * version             Flink's and Java's
 * plan DDL... SELECT  prepares a job that writes the SELECT into a blackhole
 * plan DDL... INSERT  prepares that job
 * run                 runs that job; answers with the seconds from its submission to its end
 * </pre>
 */
public class Runner {
    private final Configuration settings;
    private final MiniCluster cluster;
    private JobGraph job;

    private Runner(Path settingsFile, int parallelism, String checkpoints) throws Exception {
        var properties = new Properties();
        try (var reader = Files.newBufferedReader(settingsFile)) {
            properties.load(reader);
        }
        settings = ConfigurationUtils.createConfiguration(properties);
        settings.setString("parallelism.default", Integer.toString(parallelism));
        settings.setString("execution.checkpointing.dir", checkpoints);
        cluster = new MiniCluster(new MiniClusterConfiguration.Builder()
                                      .setConfiguration(settings)
                                      .setNumSlotsPerTaskManager(parallelism)
                                      .build());
        cluster.start();
    }

    private String plan(List<String> script) {
        String query = script.get(script.size() - 1);
        boolean namesSink = query.startsWith("INSERT");
        var jobSettings = new Configuration(settings);
        if (namesSink) // Its last records are committed by the final checkpoint.
            jobSettings.set(CheckpointingOptions.ENABLE_CHECKPOINTS_AFTER_TASKS_FINISH, true);
        var streams = StreamExecutionEnvironment.getExecutionEnvironment(jobSettings);
        var tables = StreamTableEnvironment.create(streams);
        tables.getConfig().addConfiguration(jobSettings);
        script.subList(0, script.size() - 1).forEach(tables::executeSql);
        var inserts = tables.createStatementSet();
        if (namesSink)
            inserts.addInsertSql(query);
        else
            inserts.addInsert(TableDescriptor.forConnector("blackhole").build(),
                              tables.sqlQuery(query));
        inserts.attachAsDataStream();
        job = streams.getStreamGraph().getJobGraph();
        return "planned";
    }

    private String run() throws Exception {
        job.setJobID(new JobID());
        long start = System.nanoTime();
        cluster.submitJob(job).get();
        var result = cluster.requestJobResult(job.getJobID()).get();
        long end = System.nanoTime();
        result.toJobExecutionResult(getClass().getClassLoader()); // Throws if the job failed.
        return Double.toString((end - start) / 1e9);
    }

    private String answer(List<String> request) throws Exception {
        if (request.get(0).equals("plan"))
            return plan(request.subList(1, request.size()));
        if (request.get(0).equals("run"))
            return run();
        return "Flink " + EnvironmentInformation.getVersion() + " on Java " +
            System.getProperty("java.version");
    }

    // The cluster's threads would keep the JVM alive, so both ways out call exit.
    public static void main(String[] arguments) {
        try (var input = new BufferedReader(new InputStreamReader(System.in))) {
            int parallelism = Integer.parseInt(arguments[1]);
            var runner = new Runner(Path.of(arguments[0]), parallelism, arguments[2]);
            for (String line; (line = input.readLine()) != null;)
                System.out.println(runner.answer(List.of(line.split("\0"))));
            System.exit(0);
        } catch (Throwable failure) {
            failure.printStackTrace();
            System.exit(1);
        }
    }
}
