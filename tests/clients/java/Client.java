import java.io.*;
import java.nio.charset.StandardCharsets;
import java.sql.*;
import java.util.StringJoiner;
import java.util.concurrent.FutureTask;

/** The scenario's client for pgjdbc: see programs.py. */
class Client {
    static final BufferedReader in =
        new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    static final PrintStream out = new PrintStream(System.out, true, StandardCharsets.UTF_8);
    static Connection connection;

    static Connection connect() throws SQLException {
        var env = System.getenv();
        String url = "jdbc:postgresql://%s:%s/%s".formatted(env.get("PGHOST"), env.get("PGPORT"),
                                                            env.get("PGDATABASE"));
        return DriverManager.getConnection(url, env.get("PGUSER"), env.get("PGPASSWORD"));
    }

    static PreparedStatement prepare(String sql) throws SQLException {
        return connection.prepareStatement(sql.replaceAll("\\$\\d+", "?"));
    }

    static void print(ResultSet rows, int most) throws SQLException {
        for (int count = 0; count < most && rows.next(); count++) {
            StringJoiner line = new StringJoiner("\t", "row\t", "");
            for (int i = 1; i <= rows.getMetaData().getColumnCount(); i++)
                line.add(String.valueOf(rows.getObject(i)));
            out.println(line);
        }
    }

    static void batch(PreparedStatement insert, String[] request) throws SQLException {
        for (int i = 2; i < request.length; i += 2) {
            insert.setInt(1, Integer.parseInt(request[i]));
            insert.setString(2, request[i + 1]);
            insert.addBatch();
        }
        insert.executeBatch();
    }

    static void copy(ResultSet rows, String sql) throws SQLException {
        while (rows.next()) {
            try (PreparedStatement insert = prepare(sql)) {
                for (int i = 1; i <= rows.getMetaData().getColumnCount(); i++)
                    insert.setObject(i, rows.getObject(i));
                insert.executeUpdate();
            }
        }
    }

    /** Cancels the query when the next line comes. */
    static void runUntilTold(PreparedStatement query) throws SQLException {
        new Thread(new FutureTask<>(() -> {
            in.readLine();
            query.cancel();
            return null;
        })).start();
        query.executeQuery();
    }

    static void serve(String[] request) throws SQLException {
        try (PreparedStatement statement = prepare(request[1])) {
            switch (request[0]) {
            case "query":
                statement.setString(1, request[2]);
                print(statement.executeQuery(), Integer.MAX_VALUE);
                break;
            case "batch":
                batch(statement, request);
                break;
            case "copy":
                copy(statement.executeQuery(), request[2]);
                break;
            case "follow":
                statement.setFetchSize(100);
                print(statement.executeQuery(), Integer.parseInt(request[2]));
                break;
            case "run_until_told":
                runUntilTold(statement);
                break;
            default:
                throw new IllegalArgumentException(request[0]);
            }
        }
    }

    public static void main(String[] args) throws IOException, SQLException {
        connection = connect();
        connection.setAutoCommit(false);
        for (String line; (line = in.readLine()) != null;) {
            try {
                serve(line.split("\t"));
                connection.commit();
                out.println("done");
            } catch (SQLException error) {
                connection.rollback();
                out.println("error\t" + error.getSQLState() + "\t" +
                            error.getMessage().replace('\n', ' '));
            }
        }
    }
}
