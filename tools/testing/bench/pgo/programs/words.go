// SPDX-License-Identifier: GPL-2.0

// Words finds the words of a file with Go's regexp package, sorts them, and compresses them.
package main

import (
	"bytes"
	"compress/flate"
	"log"
	"os"
	"regexp"
	"slices"
)

func check[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	words := regexp.MustCompile(`[A-Za-z]+`).FindAll(check(os.ReadFile(os.Args[1])), -1)
	slices.SortFunc(words, bytes.Compare)
	out := check(flate.NewWriter(os.Stdout, flate.DefaultCompression))
	check(out.Write(bytes.Join(words, []byte(" "))))
	check(0, out.Close())
}
