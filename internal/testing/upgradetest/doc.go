// Package upgradetest checks that what an earlier release stored still opens.
//
// That release wrote the files under testdata itself: this package's test was
// copied into its tree, and run there with -write DIR. Never write them again
// with a later one.
package upgradetest
