// Package manifest reads the files that applications are written in: YAML 1.2 with Telo's tags.
//
// A [Parser] turns a file into a tree of [Node] values for each document. A node keeps what plain data
// would lose: its position, for diagnostics, and its tag, such as !ref or !cel. This package gives the
// tags no meaning; package program does. Nodes are never changed, and the methods that look something
// up accept a nil node, so lookups can be chained.
//
// Files are named by a [Source], which is a path in a [Bundle]. A bundle is any fs.FS: a folder on
// disk, the files of a TeloApplication, or a library that a [Fetcher] has downloaded. No path can leave
// its bundle, which is what keeps one tenant's imports and includes from reading another's files.
//
// A parser counts bytes, nodes and depth over all the files that it reads. An alias counts at the full
// size of its anchor, so a small file cannot expand into a huge one.
package manifest
