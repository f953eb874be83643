package main

import (
	"testing"

	"github.com/sluice/sluice/mapreduce/storagetest"
)

func TestVault(t *testing.T) {
	if err := storagetest.Check(t.Context(), vault{t.TempDir()}, "vault:///test"); err != nil {
		t.Fatal(err)
	}
}
