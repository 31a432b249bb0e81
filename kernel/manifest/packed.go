package manifest

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"math"

	"github.com/telo-operator/telo-operator/kernel/fault"
)

// Parsing the YAML of the built-in modules is a quarter of a process's start. So their nodes are kept in
// a packed form, which is much faster to read.

// packedVersion is part of every key. Raise it when the form changes, or what Parse makes of a text.
const packedVersion = 1

// Store keeps packed files between runs. It may lose or damage them.
type Store interface {
	Load(key string) ([]byte, bool)
	Save(key string, entry []byte) error
}

// ParseCached is Parse with a cache, for a file that is trusted and seldom changes. A file that is found in
// the store does not count against the parser's limits.
func (p *Parser) ParseCached(store Store, file string, data []byte) ([]*Node, error) {
	sum := sha256.Sum256(append([]byte{packedVersion}, data...))
	key := hex.EncodeToString(sum[:])
	if entry, found := store.Load(key); found {
		if documents, whole := unpack(key, file, entry); whole {
			return documents, nil
		}
	}
	documents, err := p.Parse(file, data)
	if err != nil || p.expands {
		return documents, err
	}
	packed := packer{numbers: map[*Node]int{}}
	packed.nodes(documents)
	if !packed.unfit {
		// Without the entry, the next start only takes longer.
		_ = store.Save(key, append(checksum(key, packed.data), packed.data...))
	}
	return documents, nil
}

func checksum(key string, body []byte) []byte {
	hash := sha256.New()
	hash.Write([]byte(key))
	hash.Write(body)
	return hash.Sum(nil)
}

// The types of a packed scalar.
const (
	packedNull = iota
	packedFalse
	packedTrue
	packedText
	packedDouble
	packedInteger
)

type packer struct {
	data []byte
	// numbers counts the nodes from 1, so that an alias can name its anchor.
	numbers map[*Node]int
	// unfit is set by a node that the form cannot hold.
	unfit bool
}

func (p *packer) number(n uint64) { p.data = binary.AppendUvarint(p.data, n) }

func (p *packer) text(text string) {
	p.number(uint64(len(text)))
	p.data = append(p.data, text...)
}

func (p *packer) position(at fault.Position) {
	p.number(uint64(at.Line))
	p.number(uint64(at.Column))
}

func (p *packer) nodes(nodes []*Node) {
	p.number(uint64(len(nodes)))
	for _, n := range nodes {
		p.node(n)
	}
}

func (p *packer) node(n *Node) {
	p.number(uint64(p.numbers[n]))
	if p.numbers[n] != 0 {
		return
	}
	p.numbers[n] = len(p.numbers) + 1
	p.unfit = p.unfit || n.LeadingZero
	p.number(uint64(n.Shape))
	p.position(n.At)
	p.text(n.Tag)
	switch n.Shape {
	case List:
		p.nodes(n.Items)
	case Map:
		p.number(uint64(len(n.Fields)))
		for _, field := range n.Fields {
			p.text(field.Key)
			p.position(field.At)
			p.node(field.Value)
		}
	default:
		p.scalar(n.Scalar)
	}
}

func (p *packer) scalar(v any) {
	switch v := v.(type) {
	case nil:
		p.number(packedNull)
	case bool:
		p.number(map[bool]uint64{false: packedFalse, true: packedTrue}[v])
	case string:
		p.number(packedText)
		p.text(v)
	case float64:
		p.number(packedDouble)
		p.number(math.Float64bits(v))
	case int64:
		p.number(packedInteger)
		p.number(uint64(v))
	default:
		p.unfit = true
	}
}

// unpacker reads what a packer wrote, which the checksum has shown. All texts share one string.
type unpacker struct {
	file   string
	data   []byte
	texts  string
	offset int
	read   []*Node
}

func unpack(key, file string, entry []byte) (_ []*Node, whole bool) {
	if len(entry) <= sha256.Size || !bytes.Equal(entry[:sha256.Size], checksum(key, entry[sha256.Size:])) {
		return nil, false
	}
	body := entry[sha256.Size:]
	return (&unpacker{file: file, data: body, texts: string(body)}).nodes(), true
}

func (u *unpacker) number() uint64 {
	n, size := binary.Uvarint(u.data[u.offset:])
	u.offset += size
	return n
}

func (u *unpacker) text() string {
	size := int(u.number())
	u.offset += size
	return u.texts[u.offset-size : u.offset]
}

func (u *unpacker) position() fault.Position {
	return fault.Position{File: u.file, Line: int(u.number()), Column: int(u.number())}
}

func (u *unpacker) nodes() []*Node {
	nodes := make([]*Node, u.number())
	for i := range nodes {
		nodes[i] = u.node()
	}
	return nodes
}

func (u *unpacker) node() *Node {
	if anchor := u.number(); anchor != 0 {
		return u.read[anchor-1]
	}
	n := &Node{Shape: Shape(u.number()), At: u.position(), Tag: u.text()}
	u.read = append(u.read, n)
	switch n.Shape {
	case List:
		n.Items = u.nodes()
	case Map:
		if count := u.number(); count > 0 {
			n.Fields = make([]Field, count)
		}
		for i := range n.Fields {
			n.Fields[i] = Field{Key: u.text(), At: u.position(), Value: u.node()}
		}
	default:
		n.Scalar = u.scalar()
	}
	return n
}

func (u *unpacker) scalar() any {
	switch kind := u.number(); kind {
	case packedFalse, packedTrue:
		return kind == packedTrue
	case packedText:
		return u.text()
	case packedDouble:
		return math.Float64frombits(u.number())
	case packedInteger:
		return int64(u.number())
	}
	return nil
}
