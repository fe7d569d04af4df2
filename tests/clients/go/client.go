// The scenario's client for pgx: see programs.py.
package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgconn/ctxwatch"
)

var background = context.Background()

func values(row pgx.CollectableRow) ([]any, error) { return row.Values() }

// Cancels the query after `most` rows.
func printRows(conn *pgx.Conn, most int, sql string, parameters ...any) error {
	ctx, cancel := context.WithCancel(background)
	defer cancel()
	rows, _ := conn.Query(ctx, sql, parameters...)
	defer rows.Close()
	for count := 1; rows.Next(); count++ {
		row, err := rows.Values()
		if err != nil {
			return err
		}
		fmt.Printf("row"+strings.Repeat("\t%v", len(row))+"\n", row...)
		if count == most {
			cancel()
			return nil
		}
	}
	return rows.Err()
}

func batch(conn *pgx.Conn, sql string, fields []string) error {
	var pipeline pgx.Batch
	for i := 0; i < len(fields); i += 2 {
		id, _ := strconv.Atoi(fields[i])
		pipeline.Queue(sql, id, fields[i+1])
	}
	return conn.SendBatch(background, &pipeline).Close()
}

func copyRows(conn *pgx.Conn, query, insert string) error {
	rows, _ := conn.Query(background, query)
	all, err := pgx.CollectRows(rows, values)
	for i := 0; err == nil && i < len(all); i++ {
		_, err = conn.Exec(background, insert, all[i]...)
	}
	return err
}

func serve(conn *pgx.Conn, request []string) error {
	switch request[0] {
	case "query":
		return printRows(conn, -1, request[1], request[2])
	case "batch":
		return batch(conn, request[1], request[2:])
	case "copy":
		return copyRows(conn, request[1], request[2])
	case "follow":
		count, _ := strconv.Atoi(request[2])
		return printRows(conn, count, request[1])
	}
	return errors.New("unknown request " + request[0])
}

func main() {
	config, err := pgx.ParseConfig("")
	if err != nil {
		log.Fatal(err)
	}
	// By default, a cancelled context closes the connection.
	config.BuildContextWatcherHandler = func(conn *pgconn.PgConn) ctxwatch.Handler {
		return &pgconn.CancelRequestContextWatcherHandler{Conn: conn, DeadlineDelay: time.Minute}
	}
	conn, err := pgx.ConnectConfig(background, config)
	if err != nil {
		log.Fatal(err)
	}
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		if err := serve(conn, strings.Split(lines.Text(), "\t")); err != nil {
			fmt.Printf("error\t%v\n", err)
		} else {
			fmt.Println("done")
		}
	}
}
