// Checks a checkpoint or proof from `swordsman` with Go's signed-note and transparency-log packages.
// Usage: tlog VERIFIER_KEY < PROOF.json
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"strconv"
	"strings"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func open(checkpoint string) (int64, tlog.Hash) {
	verifier := must(note.NewVerifier(os.Args[1]))
	lines := strings.Split(must(note.Open([]byte(checkpoint), note.VerifierList(verifier))).Text, "\n")
	return must(strconv.ParseInt(lines[1], 10, 64)), must(tlog.ParseHash(lines[2]))
}

func main() {
	var proof struct {
		Checkpoint, Since, Entry string
		Seq                      int64
		Hashes                   []tlog.Hash
	}
	must(0, json.NewDecoder(os.Stdin).Decode(&proof))
	size, root := open(proof.Checkpoint)
	switch {
	case proof.Entry != "":
		must(0, tlog.CheckRecord(proof.Hashes, size, root, proof.Seq-1, tlog.RecordHash([]byte(proof.Entry))))
		fmt.Println("inclusion")
	case proof.Since != "":
		oldSize, oldRoot := open(proof.Since)
		must(0, tlog.CheckTree(proof.Hashes, size, root, oldSize, oldRoot))
		fmt.Println("consistency")
	default:
		fmt.Println("checkpoint")
	}
}
