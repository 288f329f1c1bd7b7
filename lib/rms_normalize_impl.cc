#include <gnuradio/cognitive/rms_normalize.h>

#include "dsp/normalizer.h"
#include "scheduling.h"
#include "stream_tags.h"

#include <gnuradio/io_signature.h>
#include <volk/volk_alloc.hh>

namespace gr::cognitive {
namespace {

/*
 * Windows go straight from input to output whenever both have space for a whole one, as vectors
 * always do. Otherwise the window is staged: gathered, normalised, then handed out in pieces.
 * So no buffer size or limit on items per call can stall the block.
 */
class rms_normalize_impl final : public rms_normalize
{
public:
    rms_normalize_impl(std::size_t window, std::size_t item_samples, dsp::normalizer kernel)
        : gr::block("rms_normalize",
                    gr::io_signature::make(1, 1, sizeof(gr_complex) * item_samples),
                    gr::io_signature::make(1, 1, sizeof(gr_complex) * item_samples)),
          d_kernel(kernel),
          d_window(window),
          d_item_samples(item_samples),
          d_stage(item_samples == window ? 0 : window)
    {
        set_tag_propagation_policy(TPP_CUSTOM);
        set_min_output_buffer(0, item_samples == 1 ? stream_buffer_samples
                                                   : window_buffer_items(window));
    }

    std::int64_t window() const override { return d_window; }

    bool start() override
    {
        // Unless the input goes on exactly where it stopped, this is a new stream.
        if (d_finished || nitems_read(0) != d_position) {
            d_tags.clear();
            d_gathered = d_unsent = 0;
            d_position = d_window_start = nitems_read(0);
            d_finished = false;
        }
        return gr::block::start();
    }

    void forecast(int, gr_vector_int& required) override
    {
        required[0] = d_unsent > 0 || input_ended(*this) ? 0 : 1;
    }

    int general_work(int room,
                     gr_vector_int& available,
                     gr_vector_const_void_star& inputs,
                     gr_vector_void_star& outputs) override
    {
        const auto* in = static_cast<const gr_complex*>(inputs[0]);
        auto* out = static_cast<gr_complex*>(outputs[0]);
        d_finished = d_finished || (available[0] == 0 && input_ended(*this));
        if (d_finished && d_gathered == 0)
            return WORK_DONE;

        // Counted in samples, whatever the items are.
        const std::size_t count = d_finished ? 0 : available[0] * d_item_samples;
        const std::size_t space = room * d_item_samples;
        std::size_t consumed = 0;
        std::size_t produced = 0;
        const auto next_item = [&] { return nitems_written(0) + produced / d_item_samples; };

        while (produced < space) {
            if (d_unsent > 0) {
                const std::size_t sent = std::min(d_unsent, space - produced);
                std::copy_n(d_stage.data() + (d_gathered - d_unsent), sent, out + produced);
                produced += sent;
                d_unsent -= sent;
                if (d_unsent == 0)
                    d_gathered = 0;
            } else if (d_gathered == d_window || (d_finished && d_gathered > 0)) {
                normalize(d_stage.data(), d_gathered, d_stage.data(), next_item());
                d_unsent = d_gathered;
            } else if (consumed == count) {
                break;
            } else if (d_gathered == 0 &&
                       std::min(count - consumed, space - produced) >= d_window) {
                take(d_window);
                normalize(in + consumed, d_window, out + produced, next_item());
                consumed += d_window;
                produced += d_window;
            } else {
                const std::size_t taken = std::min(d_window - d_gathered, count - consumed);
                take(taken);
                std::copy_n(in + consumed, taken, d_stage.data() + d_gathered);
                consumed += taken;
                d_gathered += taken;
            }
        }
        consume_each(static_cast<int>(consumed / d_item_samples));
        return static_cast<int>(produced / d_item_samples);
    }

private:
    //! Moves on in the input by `count` samples, keeping their tags.
    void take(std::size_t count)
    {
        const std::uint64_t end = d_position + count / d_item_samples;
        std::vector<gr::tag_t> arrived;
        get_tags_in_range(arrived, 0, d_position, end);
        d_tags.insert(d_tags.end(), arrived.begin(), arrived.end());
        d_position = end;
    }

    //! Normalises and tags the window that was last taken, whose output starts at `item`.
    void normalize(const gr_complex* in, std::size_t length, gr_complex* out, std::uint64_t item)
    {
        std::uint64_t valid = length;
        for (gr::tag_t& tag : d_tags) {
            if (tag.key == d_keys.window_valid && tag.offset == d_window_start)
                valid = std::min(valid, to_count(tag.value).value_or(valid));
            tag.offset = item + (tag.offset - d_window_start);
            add_item_tag(0, tag);
        }
        d_tags.clear();
        d_window_start = d_position;

        const dsp::normalization result = d_kernel.apply(in, length, valid, out);
        add_item_tag(0, item, d_keys.rms_gain, pmt::from_double(result.gain), d_source);
        if (result.bad_samples > 0)
            add_item_tag(0, item, d_keys.bad_samples, pmt::from_uint64(result.bad_samples),
                         d_source);
    }

    const dsp::normalizer d_kernel;
    const std::size_t d_window;
    const std::size_t d_item_samples;
    const tag_symbols d_keys;
    const pmt::pmt_t d_source = alias_pmt();
    volk::vector<gr_complex> d_stage;
    std::size_t d_gathered = 0;       // samples in d_stage
    std::size_t d_unsent = 0;         // those at its end that are normalised but not yet written
    std::vector<gr::tag_t> d_tags;    // of the window being taken
    std::uint64_t d_window_start = 0; // its first input item
    std::uint64_t d_position = 0;     // the next input item
    bool d_finished = false;
};

} // namespace

rms_normalize::sptr
rms_normalize::make(std::int64_t window, bool vector, bool remove_dc, double floor)
{
    const std::size_t length = dsp::checked_window(window);
    return gnuradio::make_block_sptr<rms_normalize_impl>(length, vector ? length : 1,
                                                         dsp::normalizer(remove_dc, floor));
}

} // namespace gr::cognitive
