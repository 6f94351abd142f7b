/* libingot.so exports its own names only, so that its LLVM cannot meet another in the process.
   The patterns are mangled names, because a demangled template begins with its return type. */
{
  global:
    _ZN5ingot*;
    _ZN[KRO]5ingot*; /* const, & and && members */
    _ZNK[RO]5ingot*;
    _ZT[ISV]N5ingot*; /* type information and vtables: exceptions are caught by these */
    _ZT[HW]N5ingot*; /* thread-local variables */
    _ZZN5ingot*; /* statics of inline functions, and their guards */
    _ZGVZN5ingot*;
    _ZGVN5ingot*;
  local:
    *;
};
