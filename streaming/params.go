package streaming

import (
	"context"
	"fmt"

	"github.com/urfave/cli/v3"

	"github.com/sluice/sluice/internal/files/storage"
	"github.com/sluice/sluice/internal/wiring/param"
	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/streaming/internal/paramfile"
)

func paramsFlag() cli.Flag {
	return &cli.StringFlag{Name: "params", OnlyOnce: true, Usage: "read parameters from `PATH`: a JSON file, or a folder or zk:// node with a child for each"}
}

// readParams gives the values that [paramsFlag] names, by the name of the parameter.
func readParams(ctx context.Context, c *cli.Command, params []param.Param) (map[string]string, error) {
	path, err := nonEmpty(c, "params")
	if path == "" {
		return map[string]string{}, err
	}
	stores, err := storagesOf(c)
	if err != nil {
		return nil, err
	}
	if storage.Mux(stores).Foreign(path) && !storage.Mux(storages).Foreign(path) {
		return nil, fmt.Errorf("-params %s: submit cannot open %s:// here, since it is left to Hadoop: give a local copy of the file", path, storage.Scheme(path))
	}
	values, err := paramfile.Read(ctx, stores, path, params)
	if err != nil {
		return nil, fmt.Errorf("-params %s: %w", path, err)
	}
	return values, nil
}

// storagesOf leaves out, under submit, the buckets that only Hadoop knows the way to.
func storagesOf(c *cli.Command) (map[string]mapreduce.Storage, error) {
	if line := c.Lineage(); len(line) < 2 || line[len(line)-2].Name != "submit" {
		return storages, nil
	}
	engine, err := hadoopEngine(c)
	if err != nil {
		return nil, err
	}
	return engine.Storage(storages)
}
