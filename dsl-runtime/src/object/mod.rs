//! Code objects: descriptor, metadata, ELF and assembly text.
