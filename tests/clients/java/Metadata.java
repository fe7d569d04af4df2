import java.sql.*;
import java.util.StringJoiner;
import org.postgresql.PGResultSetMetaData;

/** Prints what pgjdbc's DatabaseMetaData tells. */
class Metadata {
    static void print(String call, ResultSet rows, String... columns) throws SQLException {
        while (rows.next()) {
            StringJoiner line = new StringJoiner("|", call + " ", "");
            for (String column : columns)
                line.add(rows.getString(column));
            System.out.println(line);
        }
    }

    static void printColumns(ResultSetMetaData columns) throws SQLException {
        PGResultSetMetaData origins = columns.unwrap(PGResultSetMetaData.class);
        for (int i = 1; i <= columns.getColumnCount(); i++)
            System.out.printf(
                "result %s.%s.%s %s(%d,%d) %s%n", origins.getBaseSchemaName(i),
                origins.getBaseTableName(i), origins.getBaseColumnName(i),
                columns.getColumnTypeName(i), columns.getPrecision(i), columns.getScale(i),
                columns.isNullable(i) == ResultSetMetaData.columnNoNulls ? "not null" : "null");
    }

    public static void main(String[] args) throws SQLException {
        try (Connection connection = Client.connect()) {
            DatabaseMetaData meta = connection.getMetaData();
            print("catalog", meta.getCatalogs(), "TABLE_CAT");
            print("schema", meta.getSchemas(), "TABLE_SCHEM");
            print("table", meta.getTables(null, "public", "%", null), "TABLE_NAME", "TABLE_TYPE",
                  "REMARKS");
            print("column", meta.getColumns(null, "public", "orders", "%"), "COLUMN_NAME",
                  "TYPE_NAME", "COLUMN_SIZE", "IS_NULLABLE", "COLUMN_DEF", "REMARKS");
            print("key", meta.getPrimaryKeys(null, "public", "orders"), "COLUMN_NAME", "KEY_SEQ");
            print("index", meta.getIndexInfo(null, "public", "orders", false, true), "INDEX_NAME",
                  "ORDINAL_POSITION", "COLUMN_NAME");
            print("row", meta.getBestRowIdentifier(null, "public", "prices", 0, true),
                  "COLUMN_NAME");
            print("imported", meta.getImportedKeys(null, "public", "orders"), "FK_NAME");
            print("type", meta.getTypeInfo(), "TYPE_NAME", "DATA_TYPE");
            print("udt", meta.getUDTs(null, null, "%", null), "TYPE_NAME");
            print("function", meta.getFunctions(null, "public", "%"), "FUNCTION_NAME");
            print("parameter", meta.getFunctionColumns(null, "public", "twice", "%"), "COLUMN_NAME",
                  "TYPE_NAME");
            print("privilege", meta.getTablePrivileges(null, "public", "orders"), "GRANTEE",
                  "PRIVILEGE");
            for (String word : meta.getSQLKeywords().split(","))
                System.out.println("keyword " + word);
            System.out.println("name length " + meta.getMaxTableNameLength());
            ResultSet rows = connection.createStatement().executeQuery("SELECT ARRAY[1, 2]");
            rows.next();
            System.out.println("array " + rows.getArray(1).getBaseTypeName());
            printColumns(
                connection.prepareStatement("SELECT total AS t, note FROM orders").getMetaData());
        }
    }
}
