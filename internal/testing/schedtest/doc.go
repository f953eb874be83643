// Package schedtest tests binaries with the schedulers that they are exported to, and with ZooKeeper.
package schedtest
