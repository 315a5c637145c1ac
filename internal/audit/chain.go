package audit

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"strconv"
)

// The fixed parts of a line, by which it is read without being parsed.
const (
	lineStart = `{"v":1,"seq":`
	timeKey   = `,"time":"`
	tookKey   = `,"took_us":`
	prevKey   = `,"prev":"`
	hashKey   = `","hash":"`
	lineEnd   = `"}`

	hashLen = 2 * sha256.Size
	sealLen = len(prevKey) + hashLen + len(hashKey) + hashLen + len(lineEnd)
)

// A Link is the position of one record in a chain. The zero value comes before
// the first.
type Link struct {
	Seq  int64
	Hash [sha256.Size]byte
}

// String returns "SEQ:HASH".
func (l Link) String() string {
	return strconv.FormatInt(l.Seq, 10) + ":" + hex.EncodeToString(l.Hash[:])
}

// A Body is an encoded record that has no place in a chain yet. Making it is
// most of the work of an append, and needs no lock.
type Body []byte

// Encode returns the body of a scrubbed record.
func Encode(r *Record) Body { return r.appendBody(make([]byte, 0, 512)) }

// SealedLen returns a size that is enough for the body's line, with a line break.
func (b Body) SealedLen() int { return len(b) + sealLen + 2*len(lineStart) }

// Seal appends the line, without a line break, of the record that follows l,
// and moves l on to it. The hash covers every byte before its own digits.
func (l *Link) Seal(dst []byte, body Body) []byte {
	start := len(dst)
	l.Seq++
	dst = append(appendStart(dst, l.Seq), body...)
	dst = append(hex.AppendEncode(append(dst, prevKey...), l.Hash[:]), hashKey...)
	l.Hash = sha256.Sum256(dst[start:])
	return append(hex.AppendEncode(dst, l.Hash[:]), lineEnd...)
}

// unseal returns the links that a line claims for the record before it and for itself.
func unseal(line []byte) (prev, own Link, ok bool) {
	own.Seq = seqOf(line)
	if own.Seq <= 0 || len(line) < len(lineStart)+sealLen {
		return prev, own, false
	}
	prev.Seq = own.Seq - 1
	rest, hasPrev := bytes.CutPrefix(line[len(line)-sealLen:], []byte(prevKey))
	if !hasPrev || !bytes.HasPrefix(rest[hashLen:], []byte(hashKey)) || !bytes.HasSuffix(rest, []byte(lineEnd)) {
		return prev, own, false
	}
	_, prevErr := hex.Decode(prev.Hash[:], rest[:hashLen])
	_, ownErr := hex.Decode(own.Hash[:], rest[hashLen+len(hashKey):][:hashLen])
	return prev, own, prevErr == nil && ownErr == nil
}

// intact reports whether a sealed line has the hash that it claims.
func intact(line []byte, own Link) bool {
	return sha256.Sum256(line[:len(line)-hashLen-len(lineEnd)]) == own.Hash
}

func isSealed(line []byte) bool {
	_, own, ok := unseal(line)
	return ok && intact(line, own)
}

// seqOf returns a line's number in the chain, or 0 if it is not a record.
func seqOf(line []byte) int64 {
	rest, ok := bytes.CutPrefix(line, []byte(lineStart))
	digits, _, _ := bytes.Cut(rest, []byte(","))
	seq, err := strconv.ParseInt(string(digits), 10, 64)
	if !ok || err != nil {
		return 0
	}
	return seq
}
