// Devcluster runs a command, or else a shell, beside a real one-machine Hadoop
// cluster: HDFS, YARN and a history server.
//
//	go run ./cmd/devcluster [-nodes N] [command [argument...]]
//
// With -nodes 3 it has three DataNodes and three NodeManagers, on the hosts node1
// to node3, and keeps two copies of each block.
//
// The command finds the cluster through HADOOP_HOME, HADOOP_CONF_DIR and PATH.
// Both live in a network namespace that has only loopback: nothing else can
// reach the cluster, and the command can download nothing. When the command
// ends, the cluster and its data are gone. Devcluster exits with its status.
//
// It needs Linux, a JDK (13 to 22) and Maven, which fetches about 100 MB into
// the user's cache folder the first time.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/sluice/sluice/internal/testing/devhadoop"
)

// grace is how long a command that was told to end has to clean up.
const grace = 25 * time.Second

func main() {
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "usage: devcluster [-nodes N] [command [argument...]]\n\nRuns the command, or a shell, beside a private HDFS and YARN cluster.")
		flag.PrintDefaults()
	}
	nodes := flag.Int("nodes", 1, "how many hosts have a DataNode and a NodeManager")
	if flag.Parse(); *nodes < 1 || *nodes > devhadoop.MaxNodes {
		fmt.Fprintf(os.Stderr, "devcluster: -nodes %d: want 1 to %d\n", *nodes, devhadoop.MaxNodes)
		os.Exit(2)
	}
	err := run(*nodes, flag.Args())
	// The command's own failure needs no comment; a wrapped one is Hadoop's.
	if _, own := err.(*exec.ExitError); err != nil && !own {
		fmt.Fprintln(os.Stderr, "devcluster:", err)
		os.Exit(1)
	}
	os.Exit(devhadoop.ExitCode(err))
}

func run(nodes int, args []string) error {
	in, err := devhadoop.Install(context.Background())
	if err != nil {
		return err
	}
	if err := devhadoop.Isolate(); err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	// An interrupt ends the start-up. Later, it is the command's business.
	starting, started := signal.NotifyContext(ctx, os.Interrupt)
	defer started()

	cluster, err := newCluster(in, nodes)
	if err != nil {
		return err
	}
	defer func() { _ = cluster.Stop() }() // what it leaves goes with the namespace
	for _, v := range cluster.Env() {
		name, value, _ := strings.Cut(v, "=")
		if err := os.Setenv(name, value); err != nil {
			return err
		}
	}
	cmd := command(ctx, args)
	if cmd.Err != nil {
		return cmd.Err
	}

	fmt.Fprintf(os.Stderr, "devcluster: starting Hadoop %s; logs are in %s\n", devhadoop.Version, cluster.LogDir)
	if err := cluster.StartHDFS(starting); err != nil {
		return cmp.Or(context.Cause(starting), err)
	}
	if err := cluster.StartYARN(starting); err != nil {
		return cmp.Or(context.Cause(starting), err)
	}
	fmt.Fprintf(os.Stderr, "devcluster: hdfs://%s and YARN are up until %s ends\n", cluster.NameNode, cmd.Args[0])
	if err := cmd.Run(); !errors.Is(err, context.Canceled) {
		return err
	}
	return nil // it was told to end, and ended well
}

func newCluster(in *devhadoop.Installation, nodes int) (*devhadoop.Cluster, error) {
	if nodes == 1 {
		return in.NewCluster(nil)
	}
	return in.NewNodes(devhadoop.Topology{Nodes: nodes})
}

func command(ctx context.Context, args []string) *exec.Cmd {
	end := syscall.SIGTERM
	if len(args) == 0 {
		args = []string{cmp.Or(os.Getenv("SHELL"), "/bin/sh")}
		end = syscall.SIGHUP // an interactive shell ignores SIGTERM
	}
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	cmd.Cancel = func() error { return cmd.Process.Signal(end) }
	cmd.WaitDelay = grace
	return cmd
}
