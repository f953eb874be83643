// Package shuffle groups what mappers emit by key, in bounded memory, and hands
// it to reducers in key order.
//
// A record takes these steps. On the map side each running task has a [Collector]:
//
//  1. emit.go packs the record's key and value as bytes, and adds them to a queue
//     of up to 256 records (queue.go).
//  2. The queue is emptied into a store, which looks its keys up in a hash table.
//     With a Combine the store keeps one value for each key (combine_store.go).
//     Without, it logs every value with its key's id (grouper.go). While keys hardly
//     repeat, records skip the table (bypass.go).
//  3. A full store sorts its keys by partition and key, and writes a run
//     (runwriter.go). Runs go to a spool: memory while that lasts, then a
//     temporary file.
//
// On the reduce side each running task has a [Groups]:
//
//  4. A merger (package run) reads the partition's segment of every run, in key order.
//  5. batcher.go cuts the merge into batches, and batch.go sorts each key's values
//     if the job asks for that. Spare cores do both ahead of the reducer (prefetch.go),
//     or each runs a reducer of its own on every few batches (lanes.go).
//  6. reader.go walks the batches, and groups.go unpacks keys and values.
//
// Half of the memory holds runs. The other half is for working in, first by the
// collectors and then by the open partitions.
//
// Under Hadoop, which does the sorting, a [Combiner] takes steps 1 and 2 alone.
package shuffle
