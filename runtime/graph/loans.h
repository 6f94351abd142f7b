// Memory that can change beneath its views, and the pending expressions that must not see it do so.
//
// Such an expression never refers to a loan's storage. It reads a snapshot: a second storage on the
// same memory. Before Ingot overwrites any address, it gives a copy to each snapshot that reaches
// it, whichever borrow that came from.
#pragma once

#include <memory>
#include <vector>

#include "runtime/graph/node.h"

namespace ingot::runtime {

/// A storage on these terms.
std::shared_ptr<Storage> lend(Site site, std::int64_t bytes, Loan terms);

/// What a new pending node reads in place of a guarded leaf.
NodeRef reader_of(Node& leaf);

/// Moves a loan, its views and its pending readers to a buffer of their own.
void end_loan(Storage& storage);

bool is_writable_loan(const Node& node);

// The rest need the graph lock.

/// Follows a write to a loan that succeeded. It may drop the lock.
void note_written(Storage& storage);

/// Of a leaf on a loan or on a snapshot.
Footprint footprint_of(const Node& leaf);

/// Throws unless `eval_into` may write to the node.
void check_destination(const Node& node);

/// The snapshots that still share some of this memory.
std::vector<std::shared_ptr<Storage>> snapshots_of(const Footprint& written);

/// Whether any pending expression still reads lent memory where it lies.
bool has_snapshots();

/// Gives a snapshot a buffer of its own. It drops the lock to copy, and to wait for evaluations.
void preserve(Storage& storage);

/// Preserves every snapshot of the memory. It too may drop the lock.
void preserve_all(const Footprint& written);

}  // namespace ingot::runtime
