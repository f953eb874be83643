package namenode

import "math"

// Rename moves from to to, and fails if to exists. The library's own always
// overwrites, and looking first would leave a moment in which another writer's
// file is lost.
func (c *Client) Rename(from, to string) error {
	const overwrite = 3
	_, err := c.call("rename2", message{}.withText(1, from).withText(2, to).withNumber(overwrite, 0))
	return err
}

// EncryptionZone gives the root of the zone that path is in, or "" for none.
func (c *Client) EncryptionZone(path string) (string, error) {
	const zone, root = 1, 2
	m, err := c.call("getEZForPath", message{}.withText(1, path))
	return m.get(zone).text(root), err
}

// HasQuota reports whether a folder has a quota of any kind.
func (c *Client) HasQuota(path string) (bool, error) {
	const names, space, byType, ofType = 2, 4, 5, 2 // in QuotaUsageProto, and in StorageTypeQuotaInfoProto
	m, err := c.call("getQuotaUsage", message{}.withText(1, path))
	usage := m.get(1)
	has := int64(usage.number(names)) >= 0 || int64(usage.number(space)) >= 0
	for _, quota := range usage.get(byType).all(1) {
		has = has || int64(quota.number(ofType)) >= 0
	}
	return has, err
}

// Complete closes a file whose last block was abandoned, and reports whether the
// NameNode was ready to. holder is the name of the library's client.
func (c *Client) Complete(path, holder string, fileID uint64) (bool, error) {
	m, err := c.call("complete", message{}.withText(1, path).withText(2, holder).withNumber(4, fileID))
	return m.number(1) != 0, err
}

// Block is a stretch of a file, and the hosts that have a copy of it.
type Block struct {
	Start, End int64
	Hosts      []string
}

// The fields of LocatedBlockProto, of its ExtendedBlockProto, and of DatanodeIDProto,
// which is the first field of each of its nodes.
const (
	locatedBlock  = 1
	locatedOffset = 2
	locatedNodes  = 3

	blockLength = 4

	nodeIP   = 1
	nodeHost = 2
	nodePort = 4
)

// Blocks lists the blocks of a file, in order.
func (c *Client) Blocks(path string) ([]Block, error) {
	m, err := c.call("getBlockLocations", message{}.withText(1, path).withNumber(2, 0).withNumber(3, math.MaxInt64))
	var blocks []Block
	for _, located := range m.get(1).all(2) {
		b := Block{Start: int64(located.number(locatedOffset))}
		b.End = b.Start + int64(located.get(locatedBlock).number(blockLength))
		for _, node := range located.all(locatedNodes) {
			b.Hosts = append(b.Hosts, node.get(1).text(nodeHost))
		}
		blocks = append(blocks, b)
	}
	return blocks, err
}
