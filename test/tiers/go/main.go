// An independent verifier: Go's sumdb packages check our checkpoints and proofs.
// It reads cases as JSON on standard input, and prints "ok" or the fault for each.
package main

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"log"
	"os"
	"strconv"
	"strings"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"
)

type proofCase struct {
	Checkpoint string
	Since      string
	Index      int64
	Entry      []byte
	Proof      []tlog.Hash
}

func open(checkpoint string, key ed25519.PublicKey) (tree tlog.Tree, err error) {
	origin, _, _ := strings.Cut(checkpoint, "\n")
	encoded, err := note.NewEd25519VerifierKey(origin, key)
	if err != nil {
		return tree, err
	}
	verifier, err := note.NewVerifier(encoded)
	if err != nil {
		return tree, err
	}
	opened, err := note.Open([]byte(checkpoint), note.VerifierList(verifier))
	if err != nil {
		return tree, err
	}
	lines := strings.Split(opened.Text, "\n")
	if tree.N, err = strconv.ParseInt(lines[1], 10, 64); err != nil {
		return tree, err
	}
	tree.Hash, err = tlog.ParseHash(lines[2])
	return tree, err
}

func check(c proofCase, key ed25519.PublicKey) error {
	tree, err := open(c.Checkpoint, key)
	if err != nil {
		return err
	}
	if c.Since == "" {
		return tlog.CheckRecord(c.Proof, tree.N, tree.Hash, c.Index, tlog.RecordHash(c.Entry))
	}
	older, err := open(c.Since, key)
	if err != nil {
		return err
	}
	return tlog.CheckTree(c.Proof, tree.N, tree.Hash, older.N, older.Hash)
}

func main() {
	var input struct {
		PublicKey string
		Cases     []proofCase
	}
	if err := json.NewDecoder(os.Stdin).Decode(&input); err != nil {
		log.Fatal(err)
	}
	block, _ := pem.Decode([]byte(input.PublicKey))
	key, err := x509.ParsePKIXPublicKey(block.Bytes)
	if err != nil {
		log.Fatal(err)
	}
	for _, c := range input.Cases {
		if err := check(c, key.(ed25519.PublicKey)); err != nil {
			fmt.Println(err)
		} else {
			fmt.Println("ok")
		}
	}
}
