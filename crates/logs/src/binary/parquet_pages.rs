//! Unpacks Parquet's pages. The library would allocate whatever size a page's header claims.

use std::io::Read;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use bytes::Bytes;
use flate2::bufread::MultiGzDecoder;
use parquet::basic::CompressionCodec;
use parquet::column::page::{Page, PageMetadata, PageReader};
use parquet::errors::{ParquetError, Result};
use ruzstd::decoding::StreamingDecoder;

/// Writers aim at pages of 1 MiB.
pub(super) const MAX_PAGE_BYTES: usize = 1 << 28;

/// The pages of a `packed` reader that was told that they aren't compressed.
pub(super) struct Pages {
    pub(super) packed: Box<dyn PageReader>,
    pub(super) codec: CompressionCodec,
    /// The values that the column's remaining pages may hold.
    pub(super) rows_left: usize,
    /// What all pages may still unpack to. It falls to zero when that, or a page, is too much.
    pub(super) bytes_left: Arc<AtomicUsize>,
}

impl Pages {
    pub(super) fn can_unpack(codec: CompressionCodec) -> bool {
        use CompressionCodec::{GZIP, SNAPPY, UNCOMPRESSED, ZSTD};
        matches!(codec, UNCOMPRESSED | SNAPPY | GZIP | ZSTD)
    }

    /// The first `plain` bytes aren't compressed.
    fn unpack(&self, page: &Bytes, plain: usize) -> Result<Bytes> {
        let (start, packed) =
            page.split_at_checked(plain).ok_or_else(|| invalid("a page is too short"))?;
        let room = self.bytes_left.load(Ordering::Relaxed).min(MAX_PAGE_BYTES);
        let mut bytes = start.to_vec();
        let mut read =
            |decoder: &mut dyn Read| decoder.take(room as u64 + 1).read_to_end(&mut bytes);
        let size = match self.codec {
            _ if packed.is_empty() => return Ok(page.clone()),
            CompressionCodec::GZIP => read(&mut MultiGzDecoder::new(packed))?,
            CompressionCodec::ZSTD => read(&mut StreamingDecoder::new(packed).map_err(invalid)?)?,
            CompressionCodec::SNAPPY => {
                let size = snap::raw::decompress_len(packed).map_err(invalid)?;
                if size <= room {
                    bytes
                        .extend(snap::raw::Decoder::new().decompress_vec(packed).map_err(invalid)?);
                }
                size
            }
            _ => return Ok(page.clone()),
        };
        if size > room {
            self.bytes_left.store(0, Ordering::Relaxed);
            return Err(invalid("a page is too large"));
        }
        self.bytes_left.fetch_sub(size, Ordering::Relaxed);
        Ok(bytes.into())
    }
}

fn invalid(cause: impl ToString) -> ParquetError {
    ParquetError::General(cause.to_string())
}

impl PageReader for Pages {
    fn get_next_page(&mut self) -> Result<Option<Page>> {
        let Some(mut page) = self.packed.get_next_page()? else { return Ok(None) };
        match &mut page {
            Page::DataPageV2 {
                buf,
                def_levels_byte_len,
                rep_levels_byte_len,
                is_compressed,
                ..
            } => {
                let levels = *def_levels_byte_len as usize + *rep_levels_byte_len as usize;
                *buf =
                    self.unpack(buf, if *is_compressed { levels } else { levels.max(buf.len()) })?;
            }
            Page::DataPage { buf, .. } | Page::DictionaryPage { buf, .. } => {
                *buf = self.unpack(buf, 0)?
            }
        }
        // Decoders allocate by these counts. A dictionary's numbers take at least four bytes each.
        let count = page.num_values() as usize;
        let room = if page.is_dictionary_page() { page.buffer().len() / 4 } else { self.rows_left };
        if count > room {
            return Err(invalid("a page claims more values than it can hold"));
        }
        self.rows_left -= if page.is_data_page() { count } else { 0 };
        Ok(Some(page))
    }

    fn peek_next_page(&mut self) -> Result<Option<PageMetadata>> {
        self.packed.peek_next_page()
    }

    fn skip_next_page(&mut self) -> Result<()> {
        self.packed.skip_next_page()
    }
}

impl Iterator for Pages {
    type Item = Result<Page>;

    fn next(&mut self) -> Option<Self::Item> {
        self.get_next_page().transpose()
    }
}
