/* libingot.so exports its own names only, so that its LLVM cannot meet another in the process.
   The patterns are mangled names, because a demangled template begins with its return type. */
INGOT_0 {
  global:
    ingot_*;
    _ZN5ingot*;
    _ZN[KRO]5ingot*; /* const, & and && members */
    _ZNK[RO]5ingot*;
    _ZT[ISV]N5ingot*; /* type information and vtables: exceptions are caught by these */
  local:
    *;
};

/* Where two patterns match, the later version wins. */
INGOT_INTERNAL {
  local:
    _ZN5ingot8backends*; _ZN[KRO]5ingot8backends*; _ZT[ISV]N5ingot8backends*;
    _ZN5ingot1c*; _ZN[KRO]5ingot1c*; _ZT[ISV]N5ingot1c*;
    _ZN5ingot8c_family*; _ZN[KRO]5ingot8c_family*; _ZT[ISV]N5ingot8c_family*;
    _ZN5ingot7dynamic*; _ZN[KRO]5ingot7dynamic*; _ZT[ISV]N5ingot7dynamic*;
    _ZN5ingot8registry*; _ZN[KRO]5ingot8registry*; _ZT[ISV]N5ingot8registry*;
    _ZN5ingot3cpu*; _ZN[KRO]5ingot3cpu*; _ZT[ISV]N5ingot3cpu*;
    _ZN5ingot4cuda*; _ZN[KRO]5ingot4cuda*; _ZT[ISV]N5ingot4cuda*;
    _ZN5ingot3dsl*; _ZN[KRO]5ingot3dsl*; _ZT[ISV]N5ingot3dsl*;
    _ZN5ingot4host*; _ZN[KRO]5ingot4host*; _ZT[ISV]N5ingot4host*;
    _ZN5ingot2io*; _ZN[KRO]5ingot2io*; _ZT[ISV]N5ingot2io*;
    _ZN5ingot3jit*; _ZN[KRO]5ingot3jit*; _ZT[ISV]N5ingot3jit*;
    _ZN5ingot4math*; _ZN[KRO]5ingot4math*; _ZT[ISV]N5ingot4math*;
    _ZN5ingot6opencl*; _ZN[KRO]5ingot6opencl*; _ZT[ISV]N5ingot6opencl*;
    _ZN5ingot9reference*; _ZN[KRO]5ingot9reference*; _ZT[ISV]N5ingot9reference*;
    _ZN5ingot7runtime*; _ZN[KRO]5ingot7runtime*; _ZT[ISV]N5ingot7runtime*;
    _ZN5ingot4text*; _ZN[KRO]5ingot4text*; _ZT[ISV]N5ingot4text*;
    _ZN5ingot6detail6Access*;
    _ZNK5ingot5Array*B9unnoticed*;
    _ZN5ingot6detail8Replayer*; _ZNK5ingot6detail8Replayer*;
    _ZN5ingot6detail10LiftedCode*; _ZNK5ingot6detail10LiftedCode*;
};
