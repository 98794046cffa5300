"""Vietnamese writes a space between syllables, so most of its words are phrases to us.

A corpus shows its own compounds by repetition. These are those that it cannot show, since they
hold a stop word, and everyday ones that a small corpus has too seldom.
"""

_COMPOUNDS = """
    an toàn, bàn phím, bán hàng, báo cáo, bảo hành, bảo hiểm, bảo mật, bảo trì, bệnh viện,
    biên lai, bưu điện, bưu kiện, cài đặt, cao cấp, cập nhật, chăm sóc, chậm trễ, chất lượng,
    chi nhánh, chi phí, chính phủ, chính sách, cho phép, cho thuê, cho vay, chuẩn bị,
    chuyển khoản, chuyển tiền, chuyến bay, chức năng, chương trình, công nghệ, công ty,
    công việc, cửa hàng, dịch vụ, doanh nghiệp, du lịch, dữ liệu, đăng ký, đăng nhập,
    đăng xuất, đặt hàng, đầu tư, đầu vào, địa chỉ, điện thoại, điện tử, đóng gói, đổi trả,
    đơn hàng, gia đình, gia hạn, giá cả, giải quyết, giảm giá, giao diện, giao dịch, giao hàng,
    giáo dục, giáo viên, gói hàng, hài lòng, hàng hóa, hàng không, hệ thống, hết hạn, hiện tại,
    hóa đơn, hoàn tiền, hoạt động, học sinh, hỗ trợ, hợp đồng, hư hỏng, hướng dẫn, kết nối,
    kết quả, khách hàng, khách sạn, khiếu nại, khôi phục, không dây, không gian, không khí,
    khuyến mãi, kích hoạt, kiểm tra, kiện hàng, kinh doanh, kinh tế, lãi suất, liên hệ,
    liên kết, màn hình, máy tính, mật khẩu, miễn phí, mua hàng, ngân hàng, người dùng,
    nhà hàng, nhà ở, nhân viên, phản hồi, phần mềm, phục vụ, quá hạn, quá tải, quá trình,
    quản lý, quảng cáo, rút tiền, sản phẩm, sao chép, sao kê, sao lưu, số dư, sử dụng, sự cố,
    sửa chữa, sức khỏe, tài khoản, tài liệu, tài xế, thái độ, thanh toán, thành công, thay đổi,
    thất bại, thất lạc, theo dõi, thị trường, thiết bị, thông báo, thông tin, thời gian,
    tin nhắn, tín dụng, tính năng, tổng đài, tồn tại, trả góp, trả lại, trả lời, trang bị,
    trình duyệt, trùng lặp, truy cập, tư vấn, từ chối, từ khóa, từ thiện, ứng dụng, ưu đãi,
    vận chuyển, vận đơn, vấn đề, xác minh, xác nhận, xác thực, xử lý, yêu cầu
"""
_STOP_COMPOUNDS = """
    bao giờ, bao nhiêu, bây giờ, cảm ơn, cám ơn, chúng ta, chúng tôi, có thể, do đó,
    làm ơn, làm sao, ngoài ra, tất cả, thế nào, tuy nhiên, vui lòng, xin chào
"""

COMPOUNDS = [compound.strip() for compound in _COMPOUNDS.split(",")]
STOP_COMPOUNDS = [compound.strip() for compound in _STOP_COMPOUNDS.split(",")]
