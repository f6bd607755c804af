//! The instruction table, with its encoder, decoder and printer.
