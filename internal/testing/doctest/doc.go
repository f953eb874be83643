// Package doctest holds the README and the manual to the code.
package doctest
