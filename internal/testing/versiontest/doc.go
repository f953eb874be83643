// Package versiontest runs a job from end to end on older releases of Hadoop.
package versiontest
