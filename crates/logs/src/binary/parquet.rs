//! Parquet files: flat or nested columns of numbers, booleans and times.

use std::io::{Cursor, Read, Seek, SeekFrom};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use bytes::Bytes;
use parquet::basic::{CompressionCodec, ConvertedType, LogicalType, TimeUnit, Type};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl, get_column_reader};
use parquet::data_type::DataType;
use parquet::file::metadata::{ColumnChunkMetaData, ParquetMetaData, ParquetMetaDataReader};
use parquet::file::serialized_reader::SerializedPageReader;
use parquet::schema::types::ColumnDescriptor;

use super::arrays::{Arrays, Order, unpack};
use super::parquet_pages::{MAX_PAGE_BYTES, Pages};
use super::stored::Stored;
use crate::column::{Column, Fault};
use crate::failure::Failure;
use crate::limits::{MAX_BYTES, MAX_COLUMNS};

/// The footer describes every column of every group of rows, and grows several times in memory.
const MAX_FOOTER_BYTES: usize = 1 << 24;
/// The library recurses once for each level of the schema, which may be as deep as it is long.
const STACK_BYTES: usize = 1 << 26;
/// How many rows are decoded at a time.
const BATCH: usize = 1 << 14;

pub(crate) fn read_parquet(stored: Stored, arrays: &mut Arrays) -> Result<(), Failure> {
    let read = || match stored {
        Stored::File(mut file, _) => read(&mut file, arrays),
        Stored::Memory(bytes) => read(&mut Cursor::new(bytes), arrays),
    };
    // A thread of its own gives the library a known stack, and holds any panic over a damaged page.
    std::thread::scope(|scope| {
        let reader = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, read);
        reader
            .map_err(Failure::Io)?
            .join()
            .unwrap_or_else(|_| Err(Failure::damaged("a page is not valid")))
    })
}

trait Source: Read + Seek {}
impl<S: Read + Seek> Source for S {}

fn read(source: &mut dyn Source, arrays: &mut Arrays) -> Result<(), Failure> {
    let metadata = footer(source)?;
    let rows_of = |rows: i64| usize::try_from(rows).unwrap_or(usize::MAX);
    let rows = metadata
        .row_groups()
        .iter()
        .fold(0, |sum: usize, group| sum.saturating_add(rows_of(group.num_rows())));
    let mut plans = Vec::new();
    for (index, column) in metadata.file_metadata().schema_descr().columns().iter().enumerate() {
        let name = column.path().string();
        match Meaning::of(column) {
            Some(meaning) => {
                let plan = arrays.plan([&name, ""], &[rows, 1], Order::RowMajor)?;
                plans.extend(plan.map(|plan| (index, plan, meaning)));
            }
            None => arrays.add_other(&name)?,
        }
    }
    let bytes_left = Arc::new(AtomicUsize::new(MAX_BYTES));
    for (index, plan, meaning) in plans {
        for group in metadata.row_groups() {
            let (chunk, rows) = (group.column(index), rows_of(group.num_rows()));
            let reader = open(chunk, rows, packed(source, chunk, arrays)?, &bytes_left)?;
            let result = meaning.read(
                reader,
                chunk.column_descr().max_def_level(),
                rows,
                arrays.column_mut(&plan),
            );
            if bytes_left.load(Ordering::Relaxed) == 0 {
                return Err(Failure::TooLarge(
                    MAX_PAGE_BYTES,
                    "unpacked bytes in a page, or 1 GB in all",
                ));
            }
            result?;
        }
        arrays.column_mut(&plan).unit = if meaning.is_time { "s" } else { "" }.into();
    }
    Ok(())
}

/// A file ends with its footer, the footer's length and `PAR1`.
fn footer(source: &mut dyn Source) -> Result<ParquetMetaData, Failure> {
    source.seek(SeekFrom::End(-8)).map_err(Failure::damaged)?;
    let [a, b, c, d, b'P', b'A', b'R', b'1'] = unpack(&mut *source, 8)?[..] else {
        return Err(Failure::damaged("its footer is missing"));
    };
    let length = u32::from_le_bytes([a, b, c, d]) as usize;
    Failure::limit(length, MAX_FOOTER_BYTES, "bytes in a footer")?;
    source.seek(SeekFrom::End(-8 - length as i64)).map_err(Failure::damaged)?;
    let footer = unpack(source, length)?;
    let fields =
        schema_length(&footer).ok_or_else(|| Failure::damaged("its footer is not valid"))?;
    Failure::limit(fields, MAX_COLUMNS, "columns")?;
    ParquetMetaDataReader::decode_metadata(&footer).map_err(Failure::damaged)
}

/// In Thrift's compact protocol, a footer starts with a small version number and then the list of the
/// schema's fields. A short list has its length in the upper half of a byte, and a long one after it.
fn schema_length(footer: &[u8]) -> Option<usize> {
    let [0x15, _, 0x19, list, rest @ ..] = footer else { return None };
    if list >> 4 < 15 {
        return Some(usize::from(list >> 4));
    }
    let last = rest.iter().take(4).position(|byte| byte & 0x80 == 0)?;
    Some(rest[..=last].iter().rfold(0, |length, byte| length << 7 | usize::from(byte & 0x7f)))
}

/// The stored pages of one column in one group of rows.
fn packed(
    source: &mut dyn Source,
    chunk: &ColumnChunkMetaData,
    arrays: &mut Arrays,
) -> Result<Bytes, Failure> {
    // Some writers put 0 where there is no dictionary.
    let start = chunk
        .dictionary_page_offset()
        .filter(|&offset| offset > 0)
        .unwrap_or(chunk.data_page_offset());
    let length = usize::try_from(chunk.compressed_size()).map_err(Failure::damaged)?;
    arrays.allow_bytes(length)?;
    source
        .seek(SeekFrom::Start(start.try_into().map_err(Failure::damaged)?))
        .map_err(Failure::damaged)?;
    Ok(unpack(source, length)?.into())
}

fn open(
    chunk: &ColumnChunkMetaData,
    rows: usize,
    bytes: Bytes,
    bytes_left: &Arc<AtomicUsize>,
) -> Result<ColumnReader, Failure> {
    let codec = chunk.compression_codec();
    if !Pages::can_unpack(codec) {
        return Err(Failure::Unsupported(
            "Parquet with a compression other than Snappy, Zstandard or gzip",
        ));
    }
    let plain = (chunk.clone().into_builder())
        .set_compression_codec(CompressionCodec::UNCOMPRESSED)
        .set_dictionary_page_offset(None)
        .set_data_page_offset(0)
        .set_total_compressed_size(bytes.len() as i64)
        .build()
        .map_err(Failure::damaged)?;
    let packed =
        SerializedPageReader::new(Arc::new(bytes), &plain, rows, None).map_err(Failure::damaged)?;
    let pages =
        Pages { packed: Box::new(packed), codec, rows_left: rows, bytes_left: bytes_left.clone() };
    Ok(get_column_reader(chunk.column_descr_ptr(), Box::new(pages)))
}

/// How a column's stored numbers become values.
#[derive(Clone, Copy)]
struct Meaning {
    /// What they are divided by.
    scale: f64,
    is_unsigned: bool,
    is_time: bool,
}

impl Meaning {
    /// `None` for text, lists and the like.
    fn of(column: &ColumnDescriptor) -> Option<Self> {
        use ConvertedType as Old;
        let is_number = matches!(
            column.physical_type(),
            Type::BOOLEAN | Type::INT32 | Type::INT64 | Type::FLOAT | Type::DOUBLE
        );
        let plain = Self { scale: 1.0, is_unsigned: false, is_time: false };
        let time = |scale| Self { scale, is_time: true, ..plain };
        (is_number && column.max_rep_level() == 0).then_some(())?;
        Some(match (column.logical_type_ref(), column.converted_type()) {
            (Some(LogicalType::Timestamp(stamp) | LogicalType::Time(stamp)), _)
                if stamp.unit == TimeUnit::NANOS =>
            {
                time(1e9)
            }
            (_, Old::TIMESTAMP_MICROS | Old::TIME_MICROS) => time(1e6),
            (_, Old::TIMESTAMP_MILLIS | Old::TIME_MILLIS) => time(1e3),
            (Some(LogicalType::Timestamp(stamp) | LogicalType::Time(stamp)), _) => {
                time(if stamp.unit == TimeUnit::MICROS { 1e6 } else { 1e3 })
            }
            (_, Old::DECIMAL) => Self { scale: 10_f64.powi(column.type_scale()), ..plain },
            (_, Old::UINT_8 | Old::UINT_16 | Old::UINT_32 | Old::UINT_64) => {
                Self { is_unsigned: true, ..plain }
            }
            _ => plain,
        })
    }

    fn read(
        self,
        reader: ColumnReader,
        present: i16,
        rows: usize,
        column: &mut Column,
    ) -> Result<(), Failure> {
        let Self { scale, is_unsigned, .. } = self;
        let mut filling = Filling { column, present, rows, scale };
        match reader {
            ColumnReader::BoolColumnReader(reader) => filling.read(reader, |&flag| flag.into()),
            ColumnReader::FloatColumnReader(reader) => filling.read(reader, |&value| value.into()),
            ColumnReader::DoubleColumnReader(reader) => filling.read(reader, |&value| value),
            ColumnReader::Int32ColumnReader(reader) => filling
                .read(reader, |&bits| if is_unsigned { (bits as u32).into() } else { bits.into() }),
            ColumnReader::Int64ColumnReader(reader) => filling
                .read(reader, |&bits| if is_unsigned { bits as u64 as f64 } else { bits as f64 }),
            _ => Err(Failure::damaged("a column is not of the type that its schema says")),
        }
    }
}

struct Filling<'a> {
    column: &'a mut Column,
    /// The definition level of a value that isn't null.
    present: i16,
    rows: usize,
    scale: f64,
}

impl Filling<'_> {
    fn read<T: DataType>(
        &mut self,
        mut reader: ColumnReaderImpl<T>,
        number: impl Fn(&T::T) -> f64,
    ) -> Result<(), Failure> {
        let (mut levels, mut values) = (Vec::new(), Vec::new());
        while self.rows > 0 {
            levels.clear();
            values.clear();
            let batch =
                reader.read_records(self.rows.min(BATCH), Some(&mut levels), None, &mut values);
            let (count, ..) = batch.map_err(Failure::damaged)?;
            if count == 0 {
                return Err(Failure::damaged("a column is shorter than its footer says"));
            }
            // A column that can't be null has no levels.
            levels.resize(count, self.present);
            let mut values = values.iter().map(|value| number(value) / self.scale);
            for &level in &levels {
                match (level == self.present).then(|| values.next()).flatten() {
                    Some(value) if value.is_finite() => self.column.values.push(value),
                    Some(value) => {
                        self.column.has_wrong_values |= value.is_infinite();
                        self.column.push_bad(|| Fault::NotFinite(value));
                    }
                    None => self.column.push_gap(Fault::NotFinite(f64::NAN)),
                }
            }
            self.rows = self.rows.saturating_sub(count);
        }
        Ok(())
    }
}
