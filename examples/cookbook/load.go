package main

import (
	"context"
	"database/sql"

	_ "github.com/lib/pq" // the PostgreSQL driver

	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/flow"
	"github.com/sluice/sluice/mapreduce/format"
)

type Loader struct {
	Database string         `inject:""`
	Day      string         `inject:""`
	Views    mapreduce.File `inject:""`
}

// replaceDay leaves the table the same however often it runs, and unchanged if it fails.
func replaceDay(ctx context.Context, l *Loader) error {
	db, err := sql.Open("postgres", l.Database)
	if err != nil {
		return err
	}
	defer db.Close() //nolint:errcheck // Commit has the last word
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it fails after Commit
	if _, err := tx.ExecContext(ctx, "LOCK TABLE views IN EXCLUSIVE MODE"); err != nil {
		return err
	}
	if _, err := tx.ExecContext(ctx, "DELETE FROM views WHERE day = $1", l.Day); err != nil {
		return err
	}
	for row, err := range mapreduce.Records[mapreduce.Pair[string, int]](l.Views, nil) {
		if err == nil {
			_, err = tx.ExecContext(ctx, "INSERT INTO views VALUES ($1, $2, $3)", l.Day, row.Key, row.Value)
		}
		if err != nil {
			return err
		}
	}
	return tx.Commit()
}

func pageOf(h Hit) (string, int, bool) { return h.Page, 1, true }

func load() *flow.Step[string] {
	f := flow.New("load").Secret("database", "the PostgreSQL URL").Param("day", mapreduce.Required[string]{}, "the day of the log")
	views := flow.Job(f, mapreduce.Aggregate("views", mapreduce.FilterMap(pageOf), mapreduce.Add).Input(format.Lines(ParseHit)))
	return flow.Func(f, "replace-day", replaceDay).File("views", views)
}
